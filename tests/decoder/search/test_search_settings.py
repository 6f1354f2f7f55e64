"""Greedy and beam search under random settings, against the answers of `transformers`."""

import dataclasses
import functools
import json
import shutil

import pytest

import weft
from support import tiny_models as tiny
from support.generation import assert_same
from support.search_cases import FAMILIES, draw_cases, in_weft_keys

RECORDED = [
    json.loads(line)
    for line in (tiny.FIXTURES.parent / "search" / "cases.jsonl").read_text().splitlines()
]


@functools.cache
def decoder_of(family):
    return weft.Decoder(tiny.folder(family), threads=1)


def as_dicts(hypotheses):
    return [dataclasses.asdict(each) for each in hypotheses]


def run(family, ids, settings):
    return as_dicts(decoder_of(family).decode(ids, **in_weft_keys(settings)))


def assert_answers(family, cases):
    for case in cases:
        print(case)
        assert_same(run(family, case["ids"], case["settings"]), case["answer"])


@pytest.mark.parametrize("family", FAMILIES)
def test_recorded_settings(family):
    assert_answers(family, [case for case in RECORDED if case["family"] == family])


@pytest.mark.models
@pytest.mark.parametrize("family", FAMILIES)
def test_further_settings_against_live_transformers(family):
    assert_answers(family, draw_cases(family, range(1000, 1150)))


def test_each_recorded_key_decides_some_answer():
    idle = {key for case in RECORDED for key in case["settings"]}
    assert len(idle) == 18
    for case in RECORDED:
        settings = case["settings"]
        whole = run(case["family"], case["ids"], settings)
        for key in idle & set(settings):
            fewer = {other: value for other, value in settings.items() if other != key}
            if key == "num_beams":
                fewer["num_return_sequences"] = 1
            if run(case["family"], case["ids"], fewer) != whole:
                idle.remove(key)
    assert not idle


def with_generation_config(folder, family, settings):
    shutil.copytree(tiny.folder(family), folder, dirs_exist_ok=True)
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    return folder


def test_each_key_is_read_from_a_generation_config(tmp_path):
    unread = {key for case in RECORDED for key in case["settings"]}
    for number, case in enumerate(each for each in RECORDED if each["family"] == "t5"):
        if unread & set(case["settings"]):
            unread -= set(case["settings"])
            folder = with_generation_config(tmp_path / str(number), "t5", case["settings"])
            assert_same(as_dicts(weft.Decoder(folder).decode(case["ids"])), case["answer"])
    assert not unread


def test_a_request_wins_over_the_keys_and_those_over_the_file(tmp_path):
    def lengths(decoder, **settings):
        return [len(each.tokens) for each in decoder.decode([5, 6, 7], **settings)]

    stored = {"num_beams": 3, "num_return_sequences": 2, "max_new_tokens": 4, "eos_token_id": None}
    folder = with_generation_config(tmp_path, "gpt2", stored)
    assert lengths(weft.Decoder(folder)) == [4, 4]
    decoder = weft.Decoder(folder, max_length=9, n_best=1)
    assert lengths(decoder) == [6]
    assert lengths(decoder, max_new_tokens=2, n_best=3) == [2, 2, 2]
    assert lengths(decoder) == [6]


def test_a_list_from_the_file_can_be_emptied(tmp_path):
    free = decoder_of("gpt2").decode([5, 6], max_new_tokens=3)
    stored = {"suppress_tokens": free[0].tokens, "bad_words_ids": [free[0].tokens[:1]]}
    folder = with_generation_config(tmp_path, "gpt2", {**stored, "max_new_tokens": 3})
    assert weft.Decoder(folder).decode([5, 6]) != free
    assert weft.Decoder(folder).decode([5, 6], suppress_ids=[], bad_word_ids=[]) == free
    assert weft.Decoder(folder, suppress_ids=-1, bad_word_ids=-1).decode([5, 6]) == free


def test_asking_for_one_method_overrides_the_files_other(tmp_path):
    plain = functools.partial(decoder_of("gpt2").decode, [5, 6], max_new_tokens=5)
    stored = {"do_sample": True, "temperature": 5.0, "max_new_tokens": 5}
    samples = weft.Decoder(with_generation_config(tmp_path / "samples", "gpt2", stored))
    assert samples.decode([5, 6], seed=1) == plain(temperature=5, seed=1) != plain()
    assert samples.decode([5, 6], beams=3) == plain(beams=3)
    assert samples.decode([5, 6], sample=False) == plain()

    stored = {"num_beams": 3, "temperature": 5.0, "max_new_tokens": 5}
    searches = weft.Decoder(with_generation_config(tmp_path / "searches", "gpt2", stored))
    assert searches.decode([5, 6]) == plain(beams=3)
    assert searches.decode([5, 6], sample=True, seed=1) == plain(temperature=5, seed=1)


def test_an_exported_end_token_may_lie_beyond_the_vocabulary(tmp_path):
    decoder = weft.Decoder(with_generation_config(tmp_path, "gpt2", {"eos_token_id": 50256}))
    assert len(decoder.decode([5], max_new_tokens=3, min_new_tokens=2)[0].tokens) == 3
    assert decoder.decode([5], max_new_tokens=2, shortlist=[9])[0].tokens == [9, 9]


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"num_beam_groups": 2}, "the search has no num_beam_groups"),
        ({"do_sample": True, "typical_p": 0.5}, "the search has no typical_p"),
        ({"num_beams": 2.5}, 'num_beams: beams is "2.5", but must be a whole number'),
        ({"suppress_tokens": {"a": 1}}, "suppress_tokens: suppress_ids is"),
    ],
)
def test_a_generation_config_that_cannot_be_followed(tmp_path, stored, message):
    with pytest.raises(weft.Error, match=message):
        weft.Decoder(with_generation_config(tmp_path, "gpt2", stored))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top_q": 0.5}, 'did you mean "top_'),
        ({"num_beams": 2}, 'did you mean "beams"'),
        ({"threads": 2}, "threads is set when a decoder is opened"),
        ({"language": "en"}, "language is"),
        ({"top_p": 1.5}, "top_p is 1.5, but must be from 0 to 1"),
        ({"early_stopping": "soon"}, "must be one of"),
        ({"bad_word_ids": "3 x"}, 'bad_word_ids has "3 x"'),
        ({"top_k": 3, "beams": 2}, "sampling keeps no beam"),
        ({"max_length": 2}, "max_length is 2, but the prompt alone has 2 tokens"),
        ({"forced_last_id": 300}, "forced_last_id is 300, but the logits have only 300 columns"),
        ({"shortlist": [300]}, "the shortlist: .*300"),
        ({"prefix": [300]}, "the prefix: .*300"),
        ({"suppress_ids": list(range(300))}, "no hypothesis ended"),
    ],
)
def test_a_request_that_cannot_be_followed(settings, message):
    with pytest.raises(weft.Error, match=message):
        decoder_of("gpt2").decode([5, 6], **settings)
