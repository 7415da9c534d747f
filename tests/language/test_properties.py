import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st

from archc.language import (
    Architecture,
    ArchitectureError,
    Branch,
    CappedKernel,
    Conv,
    Cut,
    Ex,
    FlooredWk,
    Grey,
    GridPool,
    Kernel,
    Km,
    Logit,
    Mh,
    Power,
    Rand,
    Rectify,
    Ridge,
    ShapeError,
    Tap,
    Wh,
    WindowPool,
    Wk,
    expand,
    parse,
    shapes,
)
from archc.language.layers import CONV_METHODS, POOL_KINDS

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

sizes = st.integers(1, 4)
filters = st.sampled_from([2, 8, 1_000_000])
plain_layers = st.one_of(
    *(st.builds(bank, sizes, filters) for bank in (Rand, Km, Wk, Wh, Mh, Ex, Cut)),
    st.builds(FlooredWk, sizes, filters, st.integers(1, 1000)),
    st.builds(Conv, sizes, filters, st.sampled_from(CONV_METHODS)),
    st.builds(Rectify, st.integers(1, 2), st.floats(0, 1e6)),
    st.builds(WindowPool, st.sampled_from(POOL_KINDS), sizes, sizes),
    st.builds(GridPool, st.sampled_from(POOL_KINDS), sizes),
    st.just(Grey()),
    st.builds(Power, st.floats(0, 2, exclude_min=True)),
)
taps = st.lists(plain_layers, max_size=2).map(lambda layers: Tap(tuple(layers)))


@st.composite
def branches(draw):
    layers = tuple(draw(st.lists(plain_layers | taps, min_size=1, max_size=5)))
    return Branch(layers, any(isinstance(layer, Conv) for layer in layers) and draw(st.booleans()))


architectures = st.builds(
    Architecture,
    st.lists(branches(), min_size=1, max_size=3).map(tuple),
    st.sampled_from([Logit(), Ridge(), Kernel(), Kernel(7), CappedKernel(7, 200)]),
    st.booleans(),
    st.integers(0, 8),
)
scraps = st.sampled_from([*"-+*()[]{},_ .02\\–", "R", "AP", "C(1,2)", "Tap", "Flip", "Ridge", "(*)", "{,", "]*2", "e"])


@seeded
@given(architectures)
def test_strings_and_json_round_trip(architecture):
    assert parse(str(architecture)) == architecture
    assert Architecture.from_json(architecture.to_json()) == architecture
    assert expand(str(architecture)) == [(str(architecture), architecture, None)]


@seeded
@given(architectures, st.sampled_from([" ", "_", "{}", "\u200b", "\n", r"\,"]))
def test_case_and_padding_carry_no_meaning(architecture, padding):
    assert parse(padding.join(str(architecture).swapcase())) == architecture


@seeded
@given(architectures)
def test_shapes_chain_and_receptive_fields_stay_within_the_input(architecture):
    with contextlib.suppress(ShapeError):
        for network in shapes(architecture, (23, 17, 8)):
            shape = (23, 17, 8)
            for placed in network:
                assert placed.input == shape and min(placed.output) >= 1
                assert 1 <= placed.receptive_field[0] <= 23 and 1 <= placed.receptive_field[1] <= 17
                shape = placed.output


@settings(seeded, max_examples=300)
@given(st.lists(scraps, max_size=10).map("".join) | st.text(max_size=10))
def test_any_text_is_read_or_refused_with_a_span(text):
    for read in (parse, expand):
        try:
            read(text)
        except ArchitectureError as error:
            assert error.text == text
            assert 0 <= error.span.start <= error.span.stop <= len(text)
            assert error.cause in str(error)
