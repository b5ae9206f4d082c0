"""The typed records that go into the library and come out of it."""
