"""Tests on a booted Debian, which `make test-vm` runs. They need root, and take too long for `make test`.

`image` builds the disks and `machine` boots one under QEMU. The host plays the hardware: a `disk` that forgets what was
not flushed, and `usb` devices around the emulators' firmware. `guest` holds what runs inside.
"""
