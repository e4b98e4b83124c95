"""People, samples, the audit log and backups."""

from palmlock.store.failures import Failure, StoreError
from palmlock.store.location import Location
from palmlock.store.store import Store

__all__ = ["Failure", "Location", "Store", "StoreError"]
