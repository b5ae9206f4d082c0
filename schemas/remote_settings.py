"""The released names of `labelscore.sources.remote.settings`, which new code imports instead."""

from labelscore.sources.remote.settings import BaseUrl, Prefix, RemoteSettings, Secret

__all__ = ["BaseUrl", "Prefix", "RemoteSettings", "Secret"]
