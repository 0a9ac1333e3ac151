import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from exactzoo.comparisons.cases import own_data


def problem(tmp_path, family, text, **options):
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    return own_data.problem(family, tmp_path / "data.csv", **options)


@pytest.mark.parametrize(
    "flips", ["1 0 0", "TRUE false False", "H T t", "heads tails Tails", "Yes no NO", "1.0 0.0 0.0"]
)
def test_flips_in_any_spelling(flips, tmp_path):
    found = problem(tmp_path, "coin", "coin flip\n" + flips.replace(" ", "\n"))
    assert found.case.arguments["flips"].tolist() == [1, 0, 0]


def test_a_first_flip_is_not_taken_for_a_header(tmp_path):
    with pytest.raises(ValueError, match="no header"):
        problem(tmp_path, "coin", "H\nT\nT\n")


@pytest.mark.parametrize(
    "family", ["gaussian_mean", "linear_regression", "linear_regression_unknown_noise"]
)
def test_defaults_suit_any_units(family, tmp_path):
    table = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7], "y": [2.1, 3.9, 6.2, 8.1, 9.7, 12.3, 13.8]})
    plain, scaled = (
        problem(tmp_path, family, t.to_csv(index=False), response="Y").case.exact
        for t in (table, table * [1, 1e9])
    )
    for key in plain.mean:
        assert_allclose(scaled.mean[key], 1e9 * plain.mean[key])
        assert_allclose(scaled.sd[key], 1e9 * plain.sd[key])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,2\n2,\n3,5\n", {}, "row 3, column 'y': the cell is empty"),
        ("x,y\n1,2\n2,NA\n3,5\n", {}, "row 3, column 'y': the value is missing"),
        ("x,y\n1,2\n#DIV/0!,4\n3,5\n", {}, "row 3, column 'x': '#DIV/0!' is not a number"),
        ('y\n1\n""\n3\n', {}, "row 3, column 'y': the cell is empty"),
        ("body y\nNA\n1\n3\n", {"response": None}, "row 2.*missing"),
        ("x,y\n1,2,5\n2,3,7\n", {}, "row 2: 3 cells"),
        ("x;y\n1;1.200\n2;950\n", {}, "row 2, column 'y'.*thousands separator"),
        ("x,y\n2 kg,2\n3 kg,4\n5 kg,4\n", {}, "row 2, column 'x': '2 kg' is not a number"),
        (
            "x,y\n1,\noops,4\n3,NA\n4,2\n",
            {},
            "(?s)row 2, .*row 4, .*row 3, .*'oops'.*--drop-missing",
        ),
        ('x,y\n1,2\n"2,4\n3,5\n', {}, "row 3: a quotation mark is never closed"),
        (
            "x,y\n0,2\n2,4\n3,5\n",
            {"response": None, "formula": "y ~ log(x)"},
            "not finite in row 2",
        ),
        ("x,y\n1,2\n2,4\n", {"response": None, "formula": "y ~ (1 | x)"}, "--formula"),
        ("x,y\n1,2\n2,4\n", {"formula": "y ~ x"}, "only one of them"),
        ('x,y\n1,"1,200"\n2,950\n', {}, "row 2, column 'y'.*thousands separator"),
        ("x,yield\n1,2\n2,4\n", {"response": "yeild"}, "Did you mean 'yield'"),
        (
            "x,z,y\n1,2,1\n2,4,5\n3,6,2\n4,8,1\n",
            {"noise_sd": 1},
            "dependent columns.*1 is x, 2 is z",
        ),
        ("x,y\n1,2\n2,4\n", {"alpha": 1}, "--alpha does not apply"),
    ],
)
def test_bad_data_names_the_row_and_column(text, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        problem(tmp_path, "linear_regression", text, **{"response": "y"} | options)


def test_own_data_side_by_side(cli, tmp_path):
    (tmp_path / "a.csv").write_text("x;y\n0;1,5\n1;2\n2;4,5\n3;5\n4;7,5\n")
    (tmp_path / "new.csv").write_text("x\n10\n")
    code, output = cli(
        "check",
        "linear_regression_unknown_noise",
        "--data",
        "a.csv",
        "--response",
        "y",
        "--new",
        "new.csv",
        "--sampler",
        "exact",
    )
    header, _, slope = (line.split() for line in output.splitlines()[:3])
    assert (code, header[:4]) == (0, ["estimate", "sd", "2.5%", "97.5%"])
    fit = stats.linregress(range(5), [1.5, 2, 4.5, 5, 7.5])
    assert slope[:3] == ["x", "w[1]", "1.5"]
    assert_allclose(np.array(slope[4:6], float), stats.t.interval(0.95, 3, 1.5, fit.stderr), 1e-5)
    assert "Prior: flat" in output
    assert "y_new[0]" in output


PLANTS = """name,soil,wet,water,height
Fern,clay,yes,1,11.2
Ivy,sand,no,1.5,16.9
Rose,clay,no,2,15.1
Oak,loam,no,2.5,20.4
Elm,clay,yes,3,16.2
Ash,sand,yes,3.5,22.3
Yew,loam,no,4.5,23
"""
PLANTS_X = np.c_[
    np.ones(7),
    np.eye(3)[[0, 2, 0, 1, 0, 2, 1]][:, 1:],
    [1, 0, 0, 0, 1, 1, 0],
    [1, 1.5, 2, 2.5, 3, 3.5, 4.5],
]


@pytest.mark.parametrize(
    ("text", "options", "note"),
    [
        (PLANTS, {}, "name looks like an ID"),
        (PLANTS.replace("Ivy", '"Ivy,\n\n""leaf"""').replace("Oak", '5" oak'), {}, "7 rows"),
        (PLANTS.replace("Elm,clay,yes", "Elm, CLAY.,Yes"), {}, "one category"),
        (PLANTS.replace("\n", ",\n").replace("height,", "height,remarks"), {}, "remarks is empty"),
        (PLANTS + "Total,,,18,125.1\n", {}, "row 9 ('Total')"),
        (PLANTS + "TOTAL:,,,,999\nMean,,,2.57,17.87\n", {}, "row 10 ('Mean')"),
        (PLANTS + ",,,18,125.1\n", {}, "row 9 (the sum"),
        (PLANTS.replace("Oak", "Shade total,,,4.5,43.2\nOak"), {}, "row 5 ('Shade total')"),
        (PLANTS + "Bay,peat,no,NA,3\nFig,,no,2,3\n", {"drop_missing": True}, "Dropped 2 rows of 9"),
        (PLANTS.replace(",", ";").replace(".", ","), {}, "7 rows"),
        (PLANTS, {"response": None, "formula": "Height ~ soil + wet + water"}, "7 rows"),
    ],
)
def test_an_ordinary_table(text, options, note, tmp_path):
    found = problem(tmp_path, "linear_regression", text, **{"response": "height"} | options)
    assert found.meanings == ["intercept", "soil[loam]", "soil[sand]", "wet", "water"]
    assert_allclose(found.case.arguments["X"], PLANTS_X)
    assert note in " ".join(found.notes)


def test_categories_called_total_or_average_are_data(tmp_path):
    text = "brand,y\nShell,3\nTotal,5\nShell,4\nAverage,7\nAverage,2\nTotal,6\n"
    assert len(problem(tmp_path, "linear_regression", text, response="y").case.arguments["y"]) == 6


@pytest.mark.parametrize(
    "model",
    [{"response": "height", "predictors": ["soil", "water"]}, {"formula": "height ~ soil + water"}],
)
def test_new_inputs_get_the_datas_categories(model, tmp_path):
    (tmp_path / "new.csv").write_text("water,soil\n3,SAND\n")
    found = problem(tmp_path, "linear_regression", PLANTS, new=tmp_path / "new.csv", **model)
    assert found.case.new["X_new"].tolist() == [[1, 0, 1, 3]]
    (tmp_path / "new.csv").write_text("water,soil\n3,peat\n")
    with pytest.raises(ValueError, match="'peat' is not among"):
        problem(tmp_path, "linear_regression", PLANTS, new=tmp_path / "new.csv", **model)


def test_a_columns_name_is_never_evaluated(tmp_path):
    text = PLANTS.replace("water", "open('made' + '.txt' * 1).x").replace("soil", "`+1/0+`")
    assert len(problem(tmp_path, "linear_regression", text, response="height").meanings) == 5


def test_counts(tmp_path):
    found = problem(tmp_path, "poisson_rate", "calls\n3\n0\n4\n")
    assert found.estimates.mean == pytest.approx([7.5 / 3], rel=1e-5)
    with pytest.raises(ValueError, match=r"(?s)'1.5' is not a count.*'-1.0' is not a count"):
        problem(tmp_path, "poisson_rate", "calls\n1.5\n2\n-1\n")


@pytest.mark.parametrize(("prior_sd", "overwhelms"), [(0.5, True), (100, False)])
def test_a_prior_that_overwhelms_the_data_is_pointed_out(prior_sd, overwhelms, tmp_path):
    found = problem(tmp_path, "linear_regression", PLANTS, response="height", prior_sd=[prior_sd])
    assert ("overwhelms" in found.notes[0]) == overwhelms


def test_a_formula_may_transform_a_column(tmp_path):
    found = problem(
        tmp_path, "linear_regression", PLANTS, formula="height ~ center(water) + C(soil)"
    )
    assert_allclose(found.case.arguments["X"][:, 1], PLANTS_X[:, 4] - PLANTS_X[:, 4].mean())
