"""What needs a process of its own: its exit, signals, forks, notebooks and the command."""

import subprocess
import sys

import pytest

import ringlet as rl


def check(result, output):
    assert (result.returncode, result.stdout.split()) == (0, output.split()), result.stderr


def test_exit_drains_a_system_that_was_never_closed(run_script):
    result = run_script("""
        import threading, time
        import ringlet as rl
        from counters import Alert, Counter

        def show(alert: Alert) -> None:
            time.sleep(0.1)
            print(alert.total)

        def forever(call):
            def repeat():
                while True:
                    try:
                        call()
                    except rl.Error:
                        pass
            threading.Thread(target=repeat, daemon=True).start()

        system = rl.System()
        counters = system.spawn(Counter(total=7), 2)
        forever(system.inbox(int).receive)
        forever(lambda: counters[1].get().result())
        counters[1].wait().add_done_callback(lambda ask: print(type(ask.exception()).__name__))
        counters[0].report(system.serve(show), "")
    """)
    check(result, "7 Closed")
    assert "Traceback" not in result.stderr


def test_ctrl_c_ends_every_kind_of_wait_and_the_system_goes_on(run_script):
    result = run_script("""
        import os, signal, threading
        import numpy as np
        import ringlet as rl
        from counters import Counter

        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupted(name, wait):
            # The timer needs the GIL, so this also shows that the wait has released it.
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                wait()
            except KeyboardInterrupt:
                print(name)

        with rl.System(ask_timeout=None, tell_timeout=None, lane_bytes=4096) as system:
            counter, gate = system.spawn(Counter)[0], threading.Event()
            future = counter.wait()
            interrupted("result", future.result)
            interrupted("receive", system.inbox(int).receive)

            def block(number: int) -> None:
                gate.wait()

            system.serve(block).tell(1)
            interrupted("idle", system.wait_idle)
            gate.set()
            system.pause()
            interrupted("send", lambda: counter.add(np.zeros(100_000, int)))
            system.resume()
            counter.add(3)
            counter.release(True)
            print(future.result())
    """)
    check(result, "result receive idle send 3")


def test_a_signal_that_ends_a_drain_makes_dead_letters_of_the_rest(run_script):
    result = run_script("""
        import signal, sys, time
        import ringlet as rl

        handled = []

        def slow(number: int) -> None:
            time.sleep(0.1)
            handled.append(number)

        signal.signal(signal.SIGALRM, lambda *_: sys.exit())
        system = rl.System()
        service = system.serve(slow)
        for number in range(500):
            service.tell(number)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            system.close()
        except SystemExit:
            print(len(handled) + system.dead_letters().total)
    """)
    check(result, "500")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_neither_hangs_nor_crashes(run_script, method):
    result = run_script(f"""
        import multiprocessing, pickle
        import ringlet as rl
        from counters import Counter

        def work(amount):
            if inherited := globals().get("counter"):
                try:
                    inherited.get().result()
                    return "used the parent's system"
                except rl.Closed:
                    pass
            with rl.System("cpu") as own:
                return own.spawn(Counter)[0].scale(amount, 2).result()

        def fail(_):
            with rl.System("cpu") as own:
                own.spawn(Counter)[0].weight(9).result()

        if __name__ == "__main__":
            with rl.System() as system:
                counter = system.spawn(Counter(total=1))[0]
                with multiprocessing.get_context({method!r}).Pool(2) as pool:
                    print(*pool.map(work, [1, 2]))
                    try:
                        pool.map(fail, [0])
                    except rl.ActorFailed as error:
                        print("IndexError" in str(error))
                try:
                    pickle.dumps(counter)
                except TypeError:
                    print(counter.get().result())
    """)
    check(result, "2 4 True 1")


def test_a_notebook_reloads_what_a_cell_defines_again(run_script):
    pytest.importorskip("IPython")
    result = run_script("""
        import warnings
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        CLASS = '''
        @rl.actor
        class Meter:
            total: int = 0
            {field}
            def add(self, n: int = {default}) -> int:
                self.total += {amount}
                return self.total
        '''

        def cell(text):
            shell.run_cell(text, store_history=True).raise_error()

        cell("import ringlet as rl\\nsystem = rl.System()")
        cell(CLASS.format(field="", default=1, amount="n"))
        cell("meter = system.spawn(Meter)[0]\\nprint(meter.add().result())")
        cell(CLASS.format(field="", default=2, amount="scaled(n)") + "def scaled(n): return 10 * n")
        cell("print(meter.add().result())")
        cell("def scaled(n): return 100 * n")
        cell("print(meter.add().result())")
        with warnings.catch_warnings(record=True) as warned:
            cell(CLASS.format(field="extra: float", default=5, amount="n"))
        cell("print(meter.add().result(), system.spawn(Meter)[0].add().result())")
        print(len(warned))
    """)
    check(result, "1 21 221 421 5 1")


def test_only_the_cpu_needs_a_cpp_compiler(run_script, backend):
    result = run_script(
        """
        import ringlet as rl
        from counters import Account

        try:
            print(rl.System().keyed(Account)[1].deposit(4).result())
        except rl.BackendUnavailable as error:
            print("C++ compiler" in str(error), "CXX" in str(error))
        """,
        CXX="no-such-compiler",
    )
    check(result, "True True" if backend == "cpu" else "4")


def test_the_package_runs_the_command():
    command = [sys.executable, "-m", "ringlet", "--version"]
    assert rl.__version__ in subprocess.run(command, capture_output=True, text=True).stdout
