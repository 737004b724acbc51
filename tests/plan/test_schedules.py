import json
import shlex

import pytest

import fieldgen
from fieldgen import InputError, Options
from fieldgen.plan.schedules import core_of, load_schedule, shape_of

PRIME = "2^89 - 21"
FEW = Options(functions=("mul", "sqr"))
SCHEDULE = """\
format = 1
core = "cortex-m0"
bits = 89
shape = "pseudo-mersenne-2"
reserve = ["r9"]
reduction = "pseudo-mersenne"
variant = "words"

[mul]
karatsuba = 1
shared = [1]

[sqr]
method = "zigzag"

[routines.mul]
moves = [[30, 2, 9], [60, 1, -20]]
picks = [[40, 0, 1]]
"""


@pytest.fixture
def schedule(tmp_path):
    def write(old="", new=""):
        assert old in SCHEDULE
        path = tmp_path / "mine.toml"
        path.write_text(SCHEDULE.replace(old, new))
        return path

    return write


def built(path, spec=PRIME, target="cortex-m0plus", options=FEW, verify=False):
    return fieldgen.generate(spec, target, options, schedule=path, verify=verify)


def test_its_choices_reserved_registers_and_tuning_are_used_and_proved(schedule):
    output = built(schedule(), verify=True)
    assert output.manifest["choices"]["mul"]["shared"] == [1]
    assert output.manifest["choices"]["sqr"]["method"] == "zigzag"
    assert output.manifest["options"]["reserve"] == ["r9"]
    assert output.manifest["functions"]["mul"]["assurance"] == "proved"
    assert output.assembly != built(schedule("routines.mul", "routines.absent")).assembly


def test_the_command_in_the_files_regenerates_them_without_the_schedule_file(schedule, tmp_path, cli):
    path = schedule()
    output = built(path)
    output.write(tmp_path)
    path.unlink()
    command = output.assembly[output.assembly.index("fieldgen generate") :].splitlines()[0]
    assert "--schedule fg.json" in command
    assert cli(*shlex.split(command)[1:], "--check").status == 0


def test_it_serves_another_prime_of_its_shape_and_another_chip_of_its_core(schedule, tmp_path):
    built(schedule(), "2^89 - 31", "cortex-m0").write(tmp_path / "out")
    assert fieldgen.run(tmp_path / "out", "mul", [2**88, 6]).results["r"] == 93


def test_a_file_saved_on_windows_is_the_same_schedule(schedule):
    path = schedule()
    plain = load_schedule(path)
    path.write_bytes(b"\xef\xbb\xbf" + SCHEDULE.replace("\n", "\r\n").encode())
    assert load_schedule(path) == plain


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"target": "atmega2560"}, "for the core 'cortex-m0', and atmega2560 has 'avr'"),
        ({"spec": "2^127 - 1"}, "for primes of 89 bits, and this one has 127"),
        ({"spec": "2^89 - 1"}, "of the shape 'pseudo-mersenne-2', and this one is 'mersenne'"),
        ({"options": Options(karatsuba=0)}, "its mul has 1 levels of Karatsuba, against --karatsuba 0"),
        ({"options": Options(reduction="barrett")}, "against --reduction barrett"),
        ({"options": Options(reserve=("r10",))}, "does not reserve r10"),
    ],
)
def test_a_request_that_it_does_not_fit_is_refused(schedule, request_, cause):
    with pytest.raises(InputError, match="the schedule does not fit") as refusal:
        built(schedule(), **request_)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2", "format"),
        ("karatsuba = 1", "karatsuba = 9", "the most is 2"),
        ("karatsuba = 1", "karatsuba = -1", "mul.karatsuba: must be from 0"),
        ("karatsuba = 1", "karatsuba = 1\nblock = 0", "mul.block: must be from 1"),
        ("karatsuba = 1", "karatsba = 1", "mul.karatsba: unexpected"),
        ("shared = [1]", "shared = [2]", "shares a multiplier at a depth below"),
        ('variant = "words"', 'variant = "chains"', "its variant is 'chains'"),
        ('"r9"', '"r0"', "r0 cannot be reserved"),
        ("[30, 2, 9]", "[30, 2]", "routines.mul.moves"),
        ("[30, 2, 9]", "[30, 2, 999999999999]", "routines.mul.moves"),
        ("[mul]", "[mul", "not valid TOML"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(schedule, old, new, cause):
    with pytest.raises(InputError) as refusal:
        built(schedule(old, new))
    assert cause in str(refusal.value)


def test_a_misfit_exits_with_2_and_writes_nothing(schedule, tmp_path, cli):
    finished = cli("generate", "p256", "-t", "cortex-m0", "--schedule", schedule(), "-o", "out", "--json")
    assert (finished.status, finished.out) == (2, "")
    assert not (tmp_path / "out").exists()


def test_a_manifest_made_without_a_schedule_is_not_one(tmp_path):
    (tmp_path / "fg.json").write_text(json.dumps({"format": 1}))
    with pytest.raises(InputError, match="has no 'schedule'"):
        load_schedule(tmp_path / "fg.json")


@pytest.mark.parametrize(
    ("spec", "shape"),
    [
        ("curve25519", "pseudo-mersenne-1"),
        ("2^255 - 31", "pseudo-mersenne-1"),
        ("2^255 - 765", "pseudo-mersenne-2"),
        ("secp256k1", "pseudo-mersenne-5"),
        ("p521", "mersenne"),
        ("p256", "sparse"),
        ("sm2", "sparse"),
        ("sidh-p434", "montgomery-friendly-24"),
        ("brainpoolp256r1", "dense"),
    ],
)
def test_shapes(spec, shape):
    assert shape_of(fieldgen.load_spec(spec).prime) == shape


def test_a_slow_multiplier_is_another_core():
    assert (
        core_of(fieldgen.load_target("examples/targets/cortex-m0-small-multiplier.toml")) == "cortex-m0-mul32"
    )
