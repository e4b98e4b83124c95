from needs import hand_list
from support.real_hands import HandList, gallery_of


def test_real_infrared_hands_get_in_and_strangers_do_not():
    listing, images = hand_list("nir-hands")
    hands = HandList.read(listing.parent, images, "nir-hands")
    enrolled = hands.enrolled()
    galleries = [gallery_of(enrolled, sorted(enrolled)[half::2]) for half in (0, 1)]
    missed = 0
    for row in hands.probes:
        sample = hands.sample(*row.frames())
        keys = {gallery.identify(sample).key for gallery in galleries} if sample else set()
        assert keys <= {row.hand, None}
        missed += row.hand not in keys
    assert missed / len(hands.probes) <= 0.007
