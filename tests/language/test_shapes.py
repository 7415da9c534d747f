import math

import pytest

from archc.language import GridPool, Shape, ShapeError, WindowPool, expand, parse, shapes

CIFAR, STL, MNIST = (32, 32, 3), (96, 96, 3), (28, 28, 1)

# Every architecture that Nakayama reports, with the number of features in each of its networks.
PUBLISHED = [
    (STL, "Km(9,256)-{AP2,MP2,L2P2}", [1024]),
    (STL, "Km(9,256)-MP(4,2)-C(3,256)-{,R}-{AP2,MP2,L2P2}", [1024]),
    (STL, "Km(9,256)-MP(4,2)-C(3,256)-R2-{AP2,L2P2}", [2048]),
    (STL, "Km(9,256)-AP(4,2)-C{,_EWM,_PCA,_EWMW,_PCAW}(3,256)-{,R}-AP2", [1024]),
    (STL, "Km(9,256)-AP(4,2)-C{,_EWM,_PCA,_EWMW,_PCAW}(3,256)-R2-AP2", [2048]),
    (STL, "Km(9,256)-MP(4,2)-C(3,256)-{,R,R2}-AP(4,2)-C(3,256)-R2-AP2", [2048]),
    (STL, "Km(9,256)-MP(4,2)-C(3,256)-AP(4,2)-C(3,256)-AP(4,2)-C(3,256)-R2-AP2", [2048]),
    (STL, "Km(9,1024)-MP(4,2)-C(3,512)-AP(4,2)-C(3,256)-AP(4,2)-C(3,256)-R2-AP2", [2048]),
    (STL, "Km(9,{256,1024})-MP(4,2)-C(3,{256,512})-AP(4,2)-C(3,256)-AP(4,2)-C(3,256)-R2-AP2(*)", [2048] * 3),
    (CIFAR, "Km(5,256)-{AP2,MP2,L2P2}", [1024]),
    (CIFAR, "Km(5,256)-{AP,MP}(3,2)-C{,_EWM,_PCA,_EWMW,_PCAW}(3,512)-{,R}-{AP2,MP2,L2P2}", [2048]),
    (CIFAR, "Km(5,256)-AP(3,2)-C{,_EWM,_PCA,_EWMW,_PCAW}(3,512)-R2-{AP2,L2P2}", [4096]),
    (CIFAR, "Km(5,{256,512,1024})-AP(3,2)-C({3,4,5},512)-R2-AP2", [4096]),
    (CIFAR, "Km(5,256)-{,C(3,256)-{,R,R2}-AP(3,2)}-C(3,512)-R2-AP2", [4096]),
    (CIFAR, "Km(5,256)-C(3,256)-AP(3,2)-C(3,256)-AP(3,2)-C(3,512)-R2-AP2", [4096]),
    (CIFAR, "Km(5,1024)-C(3,256)-AP(3,2)-C(3,512)-R2-AP3", [9216]),
    (CIFAR, "Km(5,1024)-C(3,256)-AP(3,2)-C(3,256)-AP(3,2)-C(3,512)-R2-AP3(*)", [9216] * 3),
    (CIFAR, "Km(5,6400)-C(1,1000)-AP(4,2)-C(3,1000)-AP(3,2)-C(3,1000)-R2-AP3", [18000]),
    (CIFAR, "Km(5,6400)-C(1,1000)-AP(4,2)-C(3,1000)-AP(3,2)-C(3,1000)-R2-AP3(*)", [18000] * 3),
    (MNIST, "Rand(5,1024)-R-AP(4,2)-C(3,512)-R2-AP4", [16384]),
    (MNIST, "Rand(5,2048)-R-C(1,1024)-AP(4,2)-C(3,512)-R2-AP4", [16384]),
]


def written(text, input_shape=CIFAR):
    return ["-".join(str(placed.layer) for placed in network) for network in shapes(text, input_shape)]


@pytest.mark.parametrize(("input_shape", "pattern", "features"), PUBLISHED)
def test_published_architectures(input_shape, pattern, features):
    for candidate in expand(pattern):
        assert parse(candidate.text) == candidate.architecture
        assert [network[-1].output.size for network in shapes(candidate.architecture, input_shape)] == features


def test_the_deepest_cifar_network_just_reaches_its_grid():
    (network,) = shapes("Km(5,1024)-C(3,256)-AP(3,2)-C(3,256)-AP(3,2)-C(3,512)-R2-AP3", CIFAR)
    assert [placed.output.height for placed in network] == [28, 26, 13, 11, 5, 3, 3, 3]
    assert [placed.receptive_field[0] for placed in network] == [5, 7, 9, 13, 17, 25, 25, 25]


def test_height_width_and_channels_are_kept_apart():
    (network,) = shapes("Wk(3,40)-R2-GP(4,3)-Pow(0.5)-MP2", (12, 19, 2))
    assert [placed.output for placed in network] == [(10, 17, 40), (10, 17, 80), (3, 6, 80), (3, 6, 80), (2, 2, 80)]
    assert [placed.input for placed in network] == [Shape(12, 19, 2)] + [placed.output for placed in network[:-1]]
    assert network[-1].receptive_field == (9, 12)


def test_pooling_cells():
    assert WindowPool("AP", 3, 2).spans(6) == ((0, 3), (2, 5), (4, 6))
    assert WindowPool("AP", 1, 3).spans(6) == ((0, 1), (3, 4))
    assert GridPool("AP", 3).spans(7) == ((0, 3), (2, 5), (4, 7))


def test_the_number_of_windows_follows_the_formula():
    for length in range(1, 13):
        for size in range(1, length + 1):
            for stride in range(1, 15):
                count = min(math.ceil((length - size) / stride), (length - 1) // stride) + 1
                assert len(WindowPool("MP", size, stride).spans(length)) == count


def test_depths_widen_each_c_to_the_last():
    assert written("Km(5,256)-C(3,256)-AP(3,2)-C(3,256)-AP(3,2)-C(3,512)-R2-AP2(*)") == [
        "Km(5,256)-C(3,512)-R2-AP2",
        "Km(5,256)-C(3,256)-AP(3,2)-C(3,512)-R2-AP2",
        "Km(5,256)-C(3,256)-AP(3,2)-C(3,256)-AP(3,2)-C(3,512)-R2-AP2",
    ]


def test_a_widened_c_keeps_its_kind_and_stops_at_d():
    assert written("C_PCA(2,8)-C(3,64)-AP2(*)") == ["C_PCA(2,12)-AP2", "C_PCA(2,8)-C(3,64)-AP2"]


def test_taps_become_networks():
    assert written("Tap-Wk(4,64)-Tap(GP3-Pow(0.5))-AP(3,2)-GP2") == [
        "",
        "Wk(4,64)-GP3-Pow(0.5)",
        "Wk(4,64)-AP(3,2)-GP2",
    ]


def test_taps_combine_with_depths():
    assert written("C(1,2)-Tap(R2)-C(3,4)-Tap(MP2)-AP2(*)") == [
        "C(1,3)-MP2",
        "C(1,3)-AP2",
        "C(1,2)-R2",
        "C(1,2)-C(3,4)-MP2",
        "C(1,2)-C(3,4)-AP2",
    ]


def test_equal_networks_appear_once():
    assert written("R-Tap(AP2)-AP2 + r-ap_2 + R") == ["R-AP2", "R"]


def test_a_classifier_alone_has_one_empty_network():
    assert shapes("Ridge", CIFAR) == ((),)


def test_an_input_without_channels_has_one():
    assert shapes("R2", (5, 7))[0][0].output == Shape(5, 7, 2)


@pytest.mark.parametrize(
    ("text", "input_shape", "marked", "cause"),
    [
        ("Km(5,8)-MP(4,2)-R-C(9, 64)", (16, 16, 3), "C(9, 64)", "C(9,64) needs a 9×9 map, but MP(4,2) leaves 5×5"),
        ("R-AP(5,1)", (9, 4, 3), "AP(5,1)", "AP(5,1) needs a 5×5 map, but the input is 9×4"),
        ("AP2-Tap(MP3)", CIFAR, "MP3", "MP3 needs a 3×3 map, but AP2 leaves 2×2"),
        ("C(3,28)", CIFAR, "C(3,28)", "C(3,28) asks for 28 filters, but its 3×3×3 windows allow at most 27"),
        ("C(1,4)-C(1,2)(*)", CIFAR, "C(1,4)", "C(1,4) asks for 4 filters, but its 1×1×3 windows allow at most 3"),
    ],
)
def test_impossible_networks(text, input_shape, marked, cause):
    with pytest.raises(ShapeError) as caught:
        shapes(text, input_shape)
    assert (caught.value.cause, text[slice(*caught.value.span)]) == (cause, marked)


def test_the_largest_layers_that_fit():
    assert shapes("C(3,27)-AP30-MP(30,7)", CIFAR)[0][-1].output == (1, 1, 27)


@pytest.mark.parametrize("input_shape", [(0, 8, 1), (8,), (8, 8, 3, 1), (8.5, 8, 1), (10**9, 8, 1)])
def test_unusable_input_shapes(input_shape):
    with pytest.raises(ShapeError, match="the input must have"):
        shapes("R", input_shape)
