"""A bridge from a station to Lab Streaming Layer."""
