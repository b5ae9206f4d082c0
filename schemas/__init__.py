"""The service's contracts: the events and settings that come in, and the jobs that go out."""
