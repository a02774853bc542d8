// A model of a queue that outgrows its page. It follows include/ringlet/message_queue.cuh and
// include/ringlet/detail/wire/arena.hpp, as a GPU runs them.
//
// Every word must arrive once, with each sender's words in order and each message's together. A
// sender that has paid its credit must find a page, touch no page that has been freed, and never
// wait for ever. A page's two links are relaxed stores, so here they may become visible after any
// number of later steps. Each value of PLANTED below plants a bug that the check must find.

#define LAP_IS_NOT_FLIPPED (PLANTED == 1)
#define GUESS_IS_TRUSTED (PLANTED == 2)
#define READER_SEES_ONE_LINK (PLANTED == 3)
#define SENDERS_DO_NOT_PAY (PLANTED == 4)

#define SENDERS 2
#define MESSAGES 3
#define PAGE_WORDS 2
#define CREDIT 4
// The pages that the credit can fill, plus the partly used ones at both ends and the one linked
// ahead.
#define PAGES (CREDIT / PAGE_WORDS + 2)
// Tickets wrap around at 256.
#define FIRST_TICKET 252

#define wrapped(ticket) ((ticket) & 255)
#define is_before(a, b) (wrapped((a) - (b)) >= 128)
#define page_start(ticket) (wrapped(ticket) & ~(PAGE_WORDS - 1))
#define parity(ticket) (wrapped(ticket) / PAGE_WORDS % 2)
#define words_in(sender, message) (1 + ((sender) == 0 && (message) % 2 == 1))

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
// Each page's current PageRef, which only the assertions read.
short use[PAGES + 1];

inline find_page(wanted) {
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

inline link_page_after(first) {
  d_step {
    for (i : 1 .. PAGES) { if :: id == 0 && free_id[i] != 0 -> id = free_id[i] :: else fi }
    assert(id != 0);
    free_id[id >> 1] = 0;
    i = 0
  }
  find_page(first);
  d_step {
    use[id >> 1] = page_at(first + PAGE_WORDS, id);
    late_previous[id >> 1] = page;
    late_next[number_of(page)] = use[id >> 1];
    newest[parity(first)] = page;
    newest[1 - parity(first)] = use[id >> 1];
    id = 0
  }
}

proctype Sender(byte me) {
  byte message, part, ticket, id, i;
  short page;
  for (message : 0 .. MESSAGES - 1) {
#if !SENDERS_DO_NOT_PAY
    d_step { credit >= words_in(me, message) -> credit = credit - words_in(me, message) }
#endif
    d_step { ticket = tail; tail = wrapped(tail + words_in(me, message)) }
    if
    :: wrapped(-ticket) % PAGE_WORDS < words_in(me, message) -> link_page_after(page_start(ticket + PAGE_WORDS - 1))
    :: else
    fi;
    for (part : 0 .. words_in(me, message) - 1) {
#if GUESS_IS_TRUSTED
      page = newest[parity(ticket)];
#else
      if :: first_of(page) != page_start(ticket) || id_of(page) == 0 -> find_page(ticket) :: else fi;
#endif
      d_step {
        assert(use[number_of(page)] == page);
        slot(page, ticket) = word(me, message, part) | page & 1;
        ticket = wrapped(ticket + 1)
      }
    }
    atomic { ticket = 0; page = 0 }
  }
}

#define becomes_visible(late, link, n) :: d_step { late[n] != 0 -> link[n] = late[n]; late[n] = 0 }
#define links_become_visible(n) becomes_visible(late_next, next_link, n) becomes_visible(late_previous, previous_link, n)

proctype Memory() {
end:
  do
  links_become_visible(1) links_become_visible(2) links_become_visible(3) links_become_visible(4)
  od
}

proctype Reader(short page) {
  byte head = FIRST_TICKET, from, part, done[SENDERS];
  short next;
  do
  :: done[0] == MESSAGES && done[1] == MESSAGES -> break
  :: d_step {
       (slot(page, head) & 1) == (page & 1) ->
       from = (part == 0 -> slot(page, head) >> 6 : from);
       assert((slot(page, head) & ~1) == word(from, done[from], part));
       part++;
       if :: part == words_in(from, done[from]) -> done[from]++; part = 0; from = 0 :: else fi;
       head = wrapped(head + 1)
     }
     if
     :: head % PAGE_WORDS != 0 ->
        d_step {
          next_link[number_of(page)] != 0 && (READER_SEES_ONE_LINK || previous_link[number_of(page)] != 0) ->
          next = next_link[number_of(page)]
        }
     :: else ->
        d_step {
          assert(late_next[number_of(page)] == 0 && late_previous[number_of(page)] == 0);
          next_link[number_of(page)] = 0;
          previous_link[number_of(page)] = 0;
          use[number_of(page)] = 0;
          free_id[number_of(page)] = id_of(page) ^ !LAP_IS_NOT_FLIPPED;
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
    for (number : 2 .. PAGES) { free_id[number] = number << 1 | 1 }
    use[1] = page_at(FIRST_TICKET, 3);
    previous_link[1] = page_at(FIRST_TICKET - PAGE_WORDS, 0);
    newest[parity(FIRST_TICKET)] = use[1];
    newest[1 - parity(FIRST_TICKET)] = previous_link[1];
    run Reader(use[1]);
    run Memory();
    run Sender(0);
    run Sender(1)
  }
}
