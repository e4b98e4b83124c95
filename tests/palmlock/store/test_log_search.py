from hypothesis import given
from hypothesis import strategies as st

from palmlock.store import Location, Store
from palmlock.store.audit import MAX_TEXT, LogEntry
from palmlock.store.forgetting import Scrubber, search_log

NAMES = ["Résident A", "RÉSIDENT A", "Résident A B", 'O"B\\', "居民", "Resident C"]
names = st.sampled_from(NAMES)
texts = st.none() | names | names.map("was {}".format) | names.map(lambda name: " " * (MAX_TEXT - 4) + name)
entries = st.builds(
    LogEntry,
    st.just(1.0),
    st.just(True),
    st.sampled_from(["renamed", "unlocked"]),
    actor=texts,
    person=st.none() | names,
    person_id=st.sampled_from([None, "", "a", "b"]),
    reason=texts,
    detail=texts,
)


def test_searching_distinct_texts_finds_what_reading_every_entry_does(tmp_path):
    @given(st.lists(entries, max_size=8), st.lists(names, max_size=1))
    def check(log, known):
        with store.database.transaction() as connection:
            connection.execute("DELETE FROM log")
            store.audit.append(log, keep=100)
        everything = store.audit.read(limit=-1)
        plain = Scrubber(["a"], (entry for _, entry in everything), known)
        wanted = [(n, each) for n, each in everything if plain.is_about(each) or plain.entry(each) != each]
        scrubber, found = search_log(store, store.directory, ["a"], known)
        assert found == wanted
        assert all(scrubber.entry(each) == plain.entry(each) for _, each in found)

    with Store.open(Location(tmp_path)) as store:
        check()
