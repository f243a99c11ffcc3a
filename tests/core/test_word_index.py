import numpy as np

from nextstop.core.indexes.word_index import PART, WordIndex


def test_a_scan_finds_what_reading_each_wanted_text_does():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcé"), rng.integers(0, 9))) for _ in range(4000)]
    texts[0], texts[1], texts[-1] = "abca", "b" * 5000 + "abca", "abca"
    index = WordIndex(texts, np.arange(len(texts)))
    for share in 1, 0.3, 0.005:
        wanted = (rng.random(len(texts)) < share).astype(np.uint8)
        wanted[[0, 1, -1]] = 1
        for word in "a", "éb", "abca":
            grades = np.zeros(len(texts), np.uint8)
            index.scan(word, PART, grades, wanted)
            assert ((grades > 0) == [word in x for x in texts])[wanted > 0].all()
        some, everyone = np.zeros((2, len(texts)), np.uint8)
        index.scan_for_typo("abcc", some, wanted)
        index.scan_for_typo("abcc", everyone)
        assert some[0] and some[-1] and (some == everyone)[wanted > 0].all()
