"""Translates actors from a subset of Python to Ringlet's C++.

Each handler becomes one C++ function, with every helper inlined. Expressions become sequences of
statements, so they run in Python's order, and an exception can leave the handler at once. Control
flow becomes blocks and forward jumps.

The translator knows the range of every integer, and uses the narrowest C++ type that keeps the
arithmetic exact. It also knows where each mutable object lies, and refuses code that could tell a
copy from a shared object. It learns what loops and later statements do by translating again, until
a pass teaches it nothing.
"""
