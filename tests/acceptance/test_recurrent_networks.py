"""SpeechBrain's recurrent networks, whole and frame by frame, against PyTorch."""

import lzma
from dataclasses import dataclass

import numpy as np
import onnx
import pytest

import weft
from support import speechbrain_models as speechbrain
from support import stand_in
from support.cli import SOURCE_DIR
from support.graphs import graphs_in, placed_ops

STORED = SOURCE_DIR / "tests/fixtures/speechbrain"
FEATURES = 40
HIDDEN = 100


@dataclass
class Network:
    """An export, and the arrays of speechbrain.example()."""

    name: str
    model: bytes
    x: np.ndarray
    states: np.ndarray
    y: np.ndarray
    returned: np.ndarray
    last: np.ndarray

    @property
    def state_inputs(self):
        return [f"{state}_in" for state in speechbrain.state_names(self.name)]

    def feeds(self, x, states):
        return {"x": x, **dict(zip(self.state_inputs, states, strict=True))}

    def frame(self, time, rows):
        """The cells take a frame that has no time axis."""
        return self.x[rows, time] if self.name == "rnncell" else self.x[rows, time : time + 1]

    def open(self, provider="cpu-blas", threads=1, **settings):
        options = weft.SessionOptions()
        options.intra_op_num_threads = threads
        for key, value in settings.items():
            options.add_session_config_entry(key, value)
        pairs = {name.replace("_in", "_out"): name for name in self.state_inputs}
        return weft.InferenceSession(self.model, options, [provider], state=pairs)

    def start_stream(self, session, row):
        stream = session.stream()
        for name, state in zip(self.state_inputs, self.states, strict=True):
            stream.set_state(name, state[:, [row]])
        return stream


@pytest.fixture(scope="module", params=["stored", pytest.param("live", marks=pytest.mark.models)])
def source(request):
    return request.param


@pytest.fixture(scope="module", params=speechbrain.NETWORKS)
def network(request, source, tmp_path_factory):
    name = request.param
    if source == "stored":
        model = lzma.decompress((STORED / f"{name}.onnx.xz").read_bytes())
        return Network(name, model, **np.load(STORED / f"{name}.npz"))
    module = speechbrain.network(name, FEATURES, HIDDEN)
    path = tmp_path_factory.mktemp(name) / "model.onnx"
    speechbrain.export(name, module, FEATURES, HIDDEN, path)
    return Network(name, path.read_bytes(), **speechbrain.example(name, FEATURES, HIDDEN, 50))


def only(*names):
    return pytest.mark.parametrize("network", names, indirect=True)


LIGRUS = ("ligru-layernorm", "ligru-batchnorm")
OVER_TIME = ("rnn", "gru", "lstm", *LIGRUS)  # with states that any chunk can be fed


def assert_matches(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5, strict=True)


def join_frames(frames):
    return np.concatenate([frame.reshape(len(frame), 1, -1) for frame in frames], axis=1)


@only(*OVER_TIME, "quasirnn")
@pytest.mark.parametrize(
    "settings",
    [{}, {"threads": 3}, {"cpu-blas.isa": "portable"}, {"optimize": "false"}, {"provider": "cuda"}],
    ids=str,
)
def test_a_whole_sequence_matches_pytorch(network, settings):
    session = network.open(**settings)
    y, *returned = session.run(None, network.feeds(network.x, network.states))
    assert_matches(y, network.y)
    assert_matches(np.stack(returned), network.returned)


def test_frames_with_the_state_carried_by_hand_give_the_whole_sequence(network, provider):
    """For the cells that is the RNN's. QuasiRNN returns the state of only one row."""
    session = network.open(provider)
    for rows in [[0], [2]] if network.name == "quasirnn" else [[0, 1, 2]]:
        states = network.states[:, :, rows]
        frames = []
        for time in range(network.x.shape[1]):
            frame, *states = session.run(None, network.feeds(network.frame(time, rows), states))
            frames.append(frame)
        assert_matches(join_frames(frames), network.y[rows])
        assert_matches(np.stack(states), network.last[:, :, rows])


def test_frames_fed_to_a_stream_give_the_whole_sequence(network, provider):
    stream = network.start_stream(network.open(provider), 1)
    times = range(network.x.shape[1])
    frames = [stream.feed(["y"], {"x": network.frame(time, [1])})[0] for time in times]
    assert_matches(join_frames(frames), network.y[[1]])
    last = np.stack([stream.get_state(name) for name in network.state_inputs])
    assert_matches(last, network.last[:, :, [1]])


@pytest.mark.stand_in
def test_a_streams_state_stays_on_the_device(network):
    stream = network.start_stream(network.open("cuda"), 1)
    frame = network.frame(0, [1])
    with stand_in.counting() as step:
        [y] = stream.feed(["y"], {"x": frame})
    assert (step.bytes_to_host, step.synchronizations) == (y.nbytes, 1)
    assert step.bytes_to_device < frame.nbytes + network.states[0, :, 1].nbytes


def test_streams_that_step_together_each_give_their_row(network, provider, recwarn):
    session = network.open(provider)
    streams = [network.start_stream(session, row) for row in range(3)]
    frames = []
    for time in range(network.x.shape[1]):
        feeds = [{"x": network.frame(time, [row])} for row in range(3)]
        frames.append(np.concatenate([y for [y] in session.feed_streams(streams, ["y"], feeds)]))
    assert_matches(join_frames(frames), network.y)
    assert network.name == "quasirnn" or not recwarn.list  # its streams run one at a time


@only(*OVER_TIME)
def test_a_new_stream_starts_from_zeros_and_takes_chunks_of_any_length(network, provider):
    session = network.open(provider)
    [whole] = session.run(["y"], network.feeds(network.x, np.zeros_like(network.states)))
    stream = session.stream()
    chunks = [stream.feed(["y"], {"x": x})[0] for x in np.split(network.x, [1, 6, 8], axis=1)]
    assert_matches(np.concatenate(chunks, axis=1), whole)


@only(*LIGRUS)
def test_a_ligru_whose_optional_state_is_absent_starts_from_zeros(network, provider):
    session = network.open(provider)
    expected = session.run(None, network.feeds(network.x, np.zeros_like(network.states)))
    for found, wanted in zip(session.run(None, {"x": network.x}), expected, strict=True):
        assert_matches(found, wanted)


@only(*LIGRUS, "quasirnn")
def test_scripted_networks_are_loops_whose_frames_are_views(network):
    model = onnx.load_from_string(network.model)
    exported = {node.op_type for graph in graphs_in(model.graph) for node in graph.node}
    assert exported >= {"Loop", "SequenceEmpty", "SequenceInsert", "ConcatFromSequence"}
    placed = placed_ops(model)
    assert placed.count("Frame") >= placed.count("Loop") >= speechbrain.LAYERS
