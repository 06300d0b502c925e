"""A pyusb backend that stands where libusb would, and passes each call to a `UsbBus` in any process."""

import errno
import json
import os
import socket
from array import array
from types import SimpleNamespace

import usb.backend
import usb.core


class Descriptor(SimpleNamespace):
    def __getattr__(self, name):
        return 0  # the standard fields that nobody reads


class EmulatedBackend(usb.backend.IBackend):
    def __init__(self, path):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(path)
        self._answers = self._socket.makefile("rb")

    def close(self):
        self._answers.close()
        self._socket.close()

    def _call(self, *call):
        self._socket.sendall(json.dumps(call).encode() + b"\n")
        code, value = json.loads(self._answers.readline())
        if code:
            kind = usb.core.USBTimeoutError if code == errno.ETIMEDOUT else usb.core.USBError
            raise kind(os.strerror(code), -99, code)
        return value

    def enumerate_devices(self):
        names = ("address", "vendor", "product", "endpoints")
        return [SimpleNamespace(**dict(zip(names, unit, strict=True))) for unit in self._call("list")]

    def get_device_descriptor(self, dev):
        return Descriptor(idVendor=dev.vendor, idProduct=dev.product, bNumConfigurations=1, bus=1, address=dev.address)

    def get_configuration_descriptor(self, dev, config):
        return Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, dev, intf, alt, config):
        if intf or alt:
            raise IndexError
        return Descriptor(bNumEndpoints=len(dev.endpoints))

    def get_endpoint_descriptor(self, dev, ep, intf, alt, config):
        address, packet_bytes = dev.endpoints[ep]
        return Descriptor(bEndpointAddress=address, wMaxPacketSize=packet_bytes, bmAttributes=2)

    def open_device(self, dev):
        self._call("open", dev.address)
        return dev.address

    def close_device(self, dev_handle):
        pass

    def is_kernel_driver_active(self, dev_handle, intf):
        return False

    def get_configuration(self, dev_handle):
        return 1

    def set_configuration(self, dev_handle, config_value):
        self._call("configure", dev_handle)

    def claim_interface(self, dev_handle, intf):
        self._call("claim", dev_handle)

    def release_interface(self, dev_handle, intf):
        self._call("release", dev_handle)

    def reset_device(self, dev_handle):
        self._call("reset", dev_handle)

    def bulk_write(self, dev_handle, ep, intf, data, timeout):
        self._call("write", dev_handle, data.tobytes().hex())
        return len(data)

    def bulk_read(self, dev_handle, ep, intf, buff, timeout):
        data = array("B", bytes.fromhex(self._call("read", dev_handle, ep, len(buff), timeout)))
        buff[: len(data)] = data
        return len(data)
