import dataclasses
import pickle

import pytest

from archc.language import (
    Architecture,
    Branch,
    Conv,
    Ex,
    Grey,
    GridPool,
    Kernel,
    Km,
    Logit,
    Power,
    Rand,
    Rectify,
    Ridge,
    Tap,
    Wh,
    WindowPool,
    Wk,
    parse,
)

REFERENCE = "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2"


@pytest.mark.parametrize(
    ("text", "layer"),
    [
        ("Rand(5,8)", Rand(5, 8)),
        ("Km(5,256)", Km(5, 256)),
        ("Wk(4,64)", Wk(4, 64)),
        ("Wh(1,8)", Wh(1, 8)),
        ("Ex(2,64)", Ex(2, 64)),
        ("C(3,8)", Conv(3, 8, "FWM")),
        *[(f"C_{method}(3,8)", Conv(3, 8, method)) for method in ("EWM", "PCA", "EWMW", "PCAW")],
        ("R", Rectify(1)),
        ("R2", Rectify(2)),
        ("R(2)", Rectify(1, 2)),
        ("R2(0.25)", Rectify(2, 0.25)),
        ("R(1e-05)", Rectify(1, 0.00001)),
        *[(f"{kind}(3,2)", WindowPool(kind, 3, 2)) for kind in ("AP", "MP", "L2P", "GP")],
        *[(f"{kind}12", GridPool(kind, 12)) for kind in ("AP", "MP", "L2P", "GP")],
        ("Pow(0.5)", Power(0.5)),
        ("Pow(2)", Power(2)),
        ("Grey", Grey()),
        ("Tap", Tap()),
        ("Tap(GP3-Pow(0.5))", Tap((GridPool("GP", 3), Power(0.5)))),
    ],
)
def test_each_layer_is_read_and_written(text, layer):
    assert parse(text) == Architecture((Branch((layer,)),))
    assert str(layer) == text


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("C_FWM(3,8)", "C(3,8)"),
        ("C(03,8.0)", "C(3,8)"),
        ("R(0)-R2(0.0)-R(.50)", "R-R2-R(0.5)"),
        ("R-Logit", "R"),
        ("shift(1)-flip-R", "Flip-Shift-R"),
        ("R + Shift(3)-R2", "Shift(3)-R + R2"),
        ("logit", "Logit"),
        ("Flip", "Flip-Logit"),
        ("Kernel(1024)", "Kernel"),
        ("kernel(1024, 500)", "Kernel(1024,500)"),
        ("flip-kernel(64)", "Flip-Kernel(64)"),
        ("R+R2", "R + R2"),
        ("Flip-R-Kernel + Flip-R2-Kernel(1024)", "Flip-R + R2-Kernel"),
        ("R-Ridge + Flip-R2", "Flip-R + R2-Ridge"),
        ("C(3,8)-Ridge(*)", "C(3,8)(*)-Ridge"),
        ("C(3,8)(*)-Ridge + R", "C(3,8)(*) + R-Ridge"),
        ("[C(3,8)-AP(3,2)]*2-R", "C(3,8)-AP(3,2)-C(3,8)-AP(3,2)-R"),
        ("[[R]*2-R2]*2", "R-R-R2-R-R-R2"),
        ("[C(3,8)]*2(*)", "C(3,8)-C(3,8)(*)"),
        ("[R-Tap([R2]*2)]*2", "R-Tap(R2-R2)-R-Tap(R2-R2)"),
    ],
)
def test_canonical_form(text, canonical):
    assert str(parse(text)) == canonical
    assert parse(text) == parse(canonical)


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("K_m (9, 256)–MP(4, 2)−C(3,256)-R₂-AP_2", "Km(9,256)-MP(4,2)-C(3,256)-R2-AP2"),
        ("km(5,256)-ap2", "Km(5,256)-AP2"),
        ("L_{2}P_{2}", "L2P2"),
        ("L 2 P 2", "L2P2"),
        ("C_{FWM}(3,64)", "C(3,64)"),
        (r"$K_m(5,256)$--$AP(3,2)$---$C(3,512)$-$R_2$-$AP_2$", REFERENCE),
        (r"\(\mathrm{K}_{\rm m}\left(5,\,256\right)\text{-}\mathit{AP}_{2}\)", "Km(5,256)-AP2"),
        (r"\texttt{C\_PCA(3,8)}~\textendash\ R\textsubscript{2}", "C_PCA(3,8)-R2"),
        (r"\text{C(}3,8\text{)}", "C(3,8)"),
        ("{C(3,8)-AP(3,2)}", "C(3,8)-AP(3,2)"),
        (r"[R]\times 2-[R2]×2", "R-R-R2-R2"),
        ("C(3,8)(∗)", "C(3,8)(*)"),
        (r"C(3,8)-AP_3^{(\ast)}", "C(3,8)-AP3(*)"),
        ("\ufeffKm(5,\u00a0256)\u200b‑AP2", "Km(5,256)-AP2"),
        ("Ｋｍ（５，２５６）－ＡＰ２", "Km(5,256)-AP2"),
        ("𝐾𝑚(5,256)‐𝐴𝑃₂", "Km(5,256)-AP2"),
        ("Km(5,256)-\r\n-AP(3,2)\u00ad\nC(3,512)-\tR2-AP2\n", REFERENCE),
        ("“Km(5,256)-AP2”", "Km(5,256)-AP2"),
    ],
)
def test_pasted_text(pasted, plain):
    assert parse(pasted) == parse(plain)


def test_flip_and_classifier_belong_to_the_architecture():
    architecture = parse("Flip-R + C(3,8)(*)-Kernel(64)")
    assert architecture.flip
    assert architecture.classifier == Kernel(64)
    assert architecture.branches == (Branch((Rectify(1),)), Branch((Conv(3, 8),), depths=True))
    assert parse("R").classifier == Logit()
    assert parse("Ridge") == Architecture((Branch(()),), Ridge())


def test_layers_with_the_same_numbers_differ_by_kind():
    assert len({Rand(3, 8), Km(3, 8), Wk(3, 8), Conv(3, 8), Conv(3, 8, "PCA")}) == 5


def test_spans_point_into_the_text_as_typed():
    text = r" $K_m (9, 256)$ – [R₂]×2 − Tap( AP_2 )"
    architecture = parse(text)
    layers = architecture.branches[0].layers
    assert architecture.source == text
    assert [text[slice(*layer.span)] for layer in layers] == ["K_m (9, 256)", "R₂", "R₂", "Tap( AP_2 )"]
    assert text[slice(*layers[-1].layers[0].span)] == "AP_2"


def test_the_tree_is_an_immutable_value():
    architecture = parse(REFERENCE)
    assert hash(architecture) == hash(parse(f"  {REFERENCE.lower()}"))
    with pytest.raises(dataclasses.FrozenInstanceError):
        architecture.flip = True


def test_pickling_keeps_the_source_and_spans():
    copy = pickle.loads(pickle.dumps(parse("r - ap2")))
    assert (str(copy), copy.source, copy.branches[0].layers[1].span) == ("R-AP2", "r - ap2", (4, 7))
