#!/usr/bin/env python3
"""usage: relay.py MILLISECONDS INTERFACE...

An Ethernet switch between the interfaces, which delays every frame by that long. Unlike netem, it
needs no optional part of the kernel's traffic control. It prints a line once it is ready.
"""

import collections
import contextlib
import select
import socket
import sys
import time

ETH_P_ALL = 3
SOL_PACKET = 263
PACKET_VNET_HDR = 15
# A veth leaves checksums and segmentation undone. The header before each frame says so, and passes
# that on to the receiver.
VNET_HEADER_BYTES = 10
BUFFER_BYTES = 4 << 20


def open_port(interface: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    port.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
    port.bind((interface, ETH_P_ALL))
    return port


def relay(delay: float, ports: list[socket.socket]) -> None:
    port_of: dict[bytes, socket.socket] = {}
    queue: collections.deque[tuple[float, socket.socket, bytes]] = collections.deque()
    while True:
        wait = max(0.0, queue[0][0] - time.monotonic()) if queue else None
        # A port whose link is cut fails to receive and to send, and its frames are lost.
        for source in select.select(ports, [], [], wait)[0]:
            with contextlib.suppress(OSError):
                frame = source.recv(1 << 17)
                addresses = frame[VNET_HEADER_BYTES : VNET_HEADER_BYTES + 12]
                port_of[addresses[6:]] = source
                known = port_of.get(addresses[:6])
                targets = [known] if known else ports
                due = time.monotonic() + delay
                queue.extend((due, target, frame) for target in targets if target is not source)
        while queue and queue[0][0] <= time.monotonic():
            _, target, frame = queue.popleft()
            with contextlib.suppress(OSError):
                target.send(frame)


if __name__ == "__main__":
    opened = [open_port(interface) for interface in sys.argv[2:]]
    print("ready", flush=True)
    relay(float(sys.argv[1]) / 1000, opened)
