"""What the arguments take for granted: the reference formulas, and the reading of bits."""

import pytest
from fieldgen_verify.composition.calls.bits import Bits, support, truth
from fieldgen_verify.composition.curves import formulas
from fieldgen_verify.proof.expressions import Integers, parse
from fieldgen_verify.proof.graph import Graph
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import QQ, field

_, x1, y1, x2, y2, z1, z2, free = field("x1 y1 x2 y2 z1 z2 free", QQ)


def weierstrass_sum(one, other, slope):
    x = slope**2 - one[0] - other[0]
    return x, slope * (one[0] - x) - one[1]


def chord(one, other):
    return weierstrass_sum(one, other, (one[1] - other[1]) / (one[0] - other[0]))


def tangent(point, a):
    return weierstrass_sum(point, point, (3 * point[0] ** 2 + a) / (2 * point[1]))


def affine(x, y, z):
    return x / z**2, y / z**3


def test_jacobian_formulas_are_the_chord_and_the_tangent():
    point = (x1 * z1**2, y1 * z1**3, z1)
    assert affine(*formulas.rescaled(point, z2)) == (x1, y1)
    assert affine(*formulas.jacobian_double(point, free)) == tangent((x1, y1), free)
    assert affine(*formulas.jacobian_sum(point, (x2, y2))) == chord((x1, y1), (x2, y2))


def test_co_z_formulas_on_the_curve_through_two_points():
    a = (y1**2 - x1**3 - y2**2 + x2**3) / (x1 - x2)
    b = y1**2 - x1**3 - a * x1
    s, d, z = formulas.co_z_start(x1, y1, a, b)
    assert (s / z, d / z) == (x1, tangent((x1, y1), a)[0])
    total, difference = chord((x1, y1), (x2, y2))[0], chord((x1, y1), (x2, -y2))[0]
    assert formulas.co_z_recovery((total * z1, x2 * z1, z1), x1, a, b) == 2 * y1 * z1**3 * y2
    s, d, z = formulas.co_z_step((x1 * z1, x2 * z1, z1), difference, a, b)
    assert (s / z, d / z) == (total, tangent((x2, y2), a)[0])


def test_montgomery_formulas_on_the_curve_through_two_points():
    # Both points lie on b*y^2 = x^3 + a*x^2 + x.
    a = (y1**2 * (x2**3 + x2) - y2**2 * (x1**3 + x1)) / (y2**2 * x1**2 - y1**2 * x2**2)
    b = (x1**3 + a * x1**2 + x1) / y1**2
    total, difference = (b * ((y1 - y) / (x1 - x2)) ** 2 - a - x1 - x2 for y in (y2, -y2))
    x, z = formulas.montgomery_sum((x1 * z1, z1), (x2 * z2, z2), difference)
    assert x / z == total
    x, z = formulas.montgomery_double((x1 * z1, z1), a)
    assert x / z == b * ((3 * x1**2 + 2 * a * x1 + 1) / (2 * b * y1)) ** 2 - a - 2 * x1


def test_edwards_formulas_are_the_addition_law():
    a = free
    d = (a * x1**2 + y1**2 - 1) / (x1 * y1) ** 2

    def plus(x, y):
        cross = d * x1 * y1 * x * y
        return (x1 * y + y1 * x) / (1 + cross), (y1 * y - a * x1 * x) / (1 - cross)

    point = (x1 * z1, y1 * z1, z1, x1 * y1 * z1)
    x, y, z = formulas.edwards_sum(point, (x2, y2), a, d)
    assert (x / z, y / z) == plus(x2, y2)
    x, y, z, t = formulas.edwards_double(point, a)
    assert (x / z, y / z) == plus(x1, y1)
    assert t == x * y / z


_LEAVES = st.sampled_from(["k", "(k & 1)", "(k >> 3 & 1)", "(k & 12)", "0", "1", "6", "255"])
_FORMS = [f"({{}} {operator} {{}})" for operator in ["+", "-", "&", "|", "^", "<", "==", "and"]]
_FORMS += ["(({} << 2) + {} % 4)", "({} >> 2 if {} else 7)", "(-{} & {})"]
_EXPRESSIONS = st.recursive(
    _LEAVES, lambda parts: st.builds(str.format, st.sampled_from(_FORMS), parts, parts), max_leaves=6
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(_EXPRESSIONS)
def test_bits_agree_with_python(expression):
    graph = Graph()
    k = graph.input(4)
    vector = Bits()[Integers(graph, {"k": k}).value(parse(expression))]
    for value in range(16):
        ones = {
            (node, at) for node, at in support(*vector) if graph.substitute([node], {k: value})[0] >> at & 1
        }
        *low, sign = (truth(function, ones) for function in vector)
        found = sum(bit << at for at, bit in enumerate(low)) - (sign << len(low))
        assert found == eval(expression, {"k": value})


@pytest.mark.parametrize("expression", ["(k ^ k << 1) >> 3 & 1", "(k >> 3 & 1) ^ (k << 4 >> 6) % 2"])
def test_equal_bits_have_one_form(expression):
    graph, bits = Graph(), Bits()
    k = graph.input(8)
    assert bits[Integers(graph, {"k": k}).value(parse(expression))] == bits[(k >> 2 ^ k >> 3) & 1]
