// A model of a queue that outgrows its page, as a GPU runs it. It follows
// include/ringlet/message_queue.cuh, include/ringlet/detail/wire/arena.hpp, BlockSender and send_word
// in device/common/block_sender.cuh, and ShardInput::consume and tidy in shard_input.hpp.
//
// A block draws the tickets of several messages at once, and its threads store the words in any
// order. A single thread sends beside it. The shard gives back a page's credit before it retires it.
//
// Every word must arrive once, with each sender's words in order and each message's together. A
// sender that has paid its credit must find a page, touch no page that has been freed, and never
// wait for ever. A page's two links are relaxed stores, so here they may become visible after any
// number of later steps. Each value of PLANTED below plants a bug that the check must find.

#define LAP_IS_NOT_FLIPPED (PLANTED == 1)
#define GUESS_IS_TRUSTED (PLANTED == 2)
#define READER_SEES_ONE_LINK (PLANTED == 3)
#define SENDERS_DO_NOT_PAY (PLANTED == 4)
#define BLOCK_LINKS_ONE_PAGE (PLANTED == 5)
#define RUN_HAS_ONLY_TWO_PAGES (PLANTED == 6)
#define NO_SLACK_FOR_THE_FINISHED_PAGE (PLANTED == 7)
#define ROUND_DOES_NOT_TIDY (PLANTED == 8)

#define BLOCK 0
#define THREAD 1
#define PAGE_WORDS 2
#define CREDIT 4
// The pages that the credit can fill, plus one for the partly used ones at both ends, the one linked
// ahead, and the finished one.
#define PAGES (CREDIT / PAGE_WORDS + 3)
// Tickets wrap around at 256.
#define FIRST_TICKET 252

#define wrapped(ticket) ((ticket) & 255)
#define is_before(a, b) (wrapped((a) - (b)) >= 128)
#define page_start(ticket) (wrapped(ticket) & ~(PAGE_WORDS - 1))
#define parity(ticket) (wrapped(ticket) / PAGE_WORDS % 2)

// The block sends three messages of two words: two with its first draw, and one with its second. The
// thread sends three messages of one word.
#define MESSAGES 3
#define words_in(sender) ((sender) == BLOCK -> 2 : 1)

// A PageRef is a page's first ticket and its id. An id is the page's number above a lap bit.
#define page_at(first, id) (wrapped(first) << 4 | (id))
#define first_of(page) ((page) >> 4)
#define id_of(page) ((page) & 15)
#define number_of(page) (id_of(page) >> 1)
#define slot(page, ticket) slots[(number_of(page) - 1) * PAGE_WORDS + (ticket) % PAGE_WORDS]
#define word(sender, message, part) ((sender) << 6 | (message) << 2 | (part) << 1)

byte slots[PAGES * PAGE_WORDS];
short next_link[PAGES + 1], previous_link[PAGES + 1];
short late_next[PAGES + 1], late_previous[PAGES + 1];
short newest[2];
byte tail = FIRST_TICKET, credit = CREDIT;
// Models both the spare page and the free list: a free page's id, or zero while it is in the queue.
byte free_id[PAGES + 1];
// ShardInput::finished.
short finished;
// Each page's current PageRef, which only the assertions read.
short use[PAGES + 1];

inline find_page(page, wanted) {
  atomic { !is_before(first_of(newest[parity(wanted)]), page_start(wanted)) -> page = newest[parity(wanted)] }
  do
  :: atomic { first_of(page) == page_start(wanted) -> break }
  :: d_step {
       first_of(page) != page_start(wanted) && previous_link[number_of(page)] != 0 ->
       assert(use[number_of(page)] == page);
       page = previous_link[number_of(page)]
     }
  od;
  skip
}

#define is_right(guess, ticket) (first_of(guess) == page_start(ticket))

// Pays for the words, and takes their tickets. The load of the guesses travels with the atomic, so they
// may be stale. That is tried for the block only, since the thread meets wrong guesses without it.
inline draw(count, may_be_stale) {
#if !SENDERS_DO_NOT_PAY
  d_step { credit >= count -> credit = credit - count }
#endif
  atomic {
    ticket = tail;
    tail = wrapped(tail + count);
    // A wrong guess is of no use, so it is forgotten.
    own_page = newest[parity(ticket)];
    own_page = (GUESS_IS_TRUSTED || is_right(own_page, ticket) -> own_page : 0);
    next_page = newest[1 - parity(ticket)];
    next_page = (is_right(next_page, ticket + PAGE_WORDS) -> next_page : 0);
    if :: skip :: own_page = (may_be_stale -> 0 : own_page); next_page = (may_be_stale -> 0 : next_page) fi;
    first = page_start(ticket + PAGE_WORDS - 1);
    linked = (first == ticket -> own_page : next_page)
  }
}

// Links a page after each one that starts among the tickets, and finds the first ticket's page.
inline settle(count) {
  do
  :: d_step {
       wrapped(first - ticket) < count ->
       for (i : 1 .. PAGES) { if :: id == 0 && free_id[i] != 0 -> id = free_id[i] :: else fi }
       assert(id != 0);
       free_id[id >> 1] = 0;
       i = 0
     }
     if :: linked == 0 -> find_page(linked, first) :: else fi;
     d_step {
       use[id >> 1] = page_at(first + PAGE_WORDS, id);
       late_previous[id >> 1] = linked;
       late_next[number_of(linked)] = use[id >> 1];
       newest[parity(first)] = linked;
       newest[1 - parity(first)] = use[id >> 1];
       linked = use[id >> 1];
       first = wrapped(first + (BLOCK_LINKS_ONE_PAGE -> CREDIT : PAGE_WORDS));
       id = 0
     }
  :: d_step { wrapped(first - ticket) >= count -> first = 0; linked = 0 }
     break
  od;
  if :: own_page == 0 -> find_page(own_page, ticket) :: else fi
}

inline write_in(page, at, value) {
  assert(use[number_of(page)] == page && is_right(page, at));
  slot(page, at) = value | page & 1
}

proctype Thread() {
  byte message, ticket, first, id, i;
  short own_page, next_page, linked;
  do
  :: message == MESSAGES -> break
  :: else ->
     draw(1, false);
     settle(1);
     d_step {
       write_in(own_page, ticket, word(THREAD, message, 0));
       message++;
       ticket = 0; own_page = 0; next_page = 0
     }
  od
}

// How many pages past that of the first ticket the block's nth word lies.
#define pages_past(n) ((ticket % PAGE_WORDS + (n)) / PAGE_WORDS)
#define block_word(n) word(BLOCK, message + (n) / 2, (n) % 2)
#define is_unwritten(n) ((unwritten >> (n) & 1) != 0)
#define is_in_run(n) (pages_past(n) < 2 || RUN_HAS_ONLY_TWO_PAGES)
#define may_store(n) :: d_step { is_unwritten(n) && is_in_run(n) -> store(n) }

inline store(n) {
  linked = (pages_past(n) == 0 -> own_page : next_page);
  write_in(linked, ticket + n, block_word(n));
  linked = 0;
  unwritten = unwritten & ~(1 << n)
}

proctype Block() {
  byte message, ticket, first, id, i, words = 4, unwritten;
  short own_page, next_page, linked, beyond;
  do
  :: message == MESSAGES -> break
  :: else ->
     draw(words, true);
     // BlockSender::run_for.
     settle(words);
     if
     :: pages_past(words - 1) != 0 && next_page == 0 -> find_page(next_page, ticket + PAGE_WORDS)
     :: else
     fi;
     unwritten = (1 << words) - 1;
     // BlockSender::store_sorted. Only the fourth word can lie past the run's two pages.
     do
     may_store(0) may_store(1) may_store(2) may_store(3)
     :: is_unwritten(3) && !is_in_run(3) && beyond == 0 -> find_page(beyond, ticket + 3)
     :: d_step {
          beyond != 0 ->
          write_in(beyond, ticket + 3, block_word(3));
          unwritten = unwritten & 7; beyond = 0
        }
     :: d_step {
          unwritten == 0 ->
          message = message + words / 2;
          words = 2;
          ticket = 0; own_page = 0; next_page = 0
        }
        break
     od;
     skip
  od
}

#define becomes_visible(late, link, n) :: d_step { late[n] != 0 -> link[n] = late[n]; late[n] = 0 }
#define links_become_visible(n) \
  becomes_visible(late_next, next_link, n) becomes_visible(late_previous, previous_link, n)

proctype Memory() {
end:
  do
  links_become_visible(1) links_become_visible(2) links_become_visible(3) links_become_visible(4)
  links_become_visible(5)
  od
}

// ShardInput::tidy, which a warp calls in its spare time.
proctype Tidy() {
end:
  do
  :: d_step {
       finished != 0 ->
       assert(late_next[number_of(finished)] == 0 && late_previous[number_of(finished)] == 0);
       next_link[number_of(finished)] = 0;
       previous_link[number_of(finished)] = 0;
       use[number_of(finished)] = 0;
       free_id[number_of(finished)] = id_of(finished) ^ !LAP_IS_NOT_FLIPPED;
       finished = 0
     }
  od
}

proctype Reader(short page) {
  byte head = FIRST_TICKET, from, part, done[2];
  short next;
  do
  :: done[BLOCK] == MESSAGES && done[THREAD] == MESSAGES -> break
  :: d_step {
       (slot(page, head) & 1) == (page & 1) ->
       from = (part == 0 -> slot(page, head) >> 6 : from);
       assert((slot(page, head) & ~1) == word(from, done[from], part));
       part++;
       if :: part == words_in(from) -> done[from]++; part = 0; from = 0 :: else fi;
       head = wrapped(head + 1)
     }
     if
     :: head % PAGE_WORDS != 0 ->
        d_step {
          next_link[number_of(page)] != 0 && (READER_SEES_ONE_LINK || previous_link[number_of(page)] != 0) ->
          next = next_link[number_of(page)]
        }
     :: else ->
        // Every round that consumes words has tidied since the last one.
        d_step {
          finished == 0 || ROUND_DOES_NOT_TIDY ->
          finished = page;
          page = next;
          next = 0
        }
     fi;
     credit++
  od;
  assert(credit == CREDIT && head == tail)
}

init {
  byte number;
  atomic {
    for (number : 2 .. PAGES - NO_SLACK_FOR_THE_FINISHED_PAGE) { free_id[number] = number << 1 | 1 }
    use[1] = page_at(FIRST_TICKET, 3);
    previous_link[1] = page_at(FIRST_TICKET - PAGE_WORDS, 0);
    newest[parity(FIRST_TICKET)] = use[1];
    newest[1 - parity(FIRST_TICKET)] = previous_link[1];
    run Reader(use[1]);
    run Memory();
    run Tidy();
    run Block();
    run Thread()
  }
}
