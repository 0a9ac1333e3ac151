import pandas as pd
import pytest
from numpy.testing import assert_allclose

from exactzoo.comparisons.cases import own_data


def problem(tmp_path, family, text, **options):
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    return own_data.problem(family, tmp_path / "data.csv", **options)


@pytest.mark.parametrize(
    "flips", ["1 0 0", "TRUE false False", "H T t", "heads tails Tails", "1.0 0.0 0.0"]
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
        ("x,town,y\n1,Ely,2\n2,Rye,4\n", {}, "row 2, column 'town': 'Ely' is not a number"),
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
    slope = next(line.split() for line in output.splitlines() if line.split()[:2] == ["w[1]", "x"])
    assert (code, slope[2:5]) == (0, ["1.5"] * 3)
    assert "Prior: flat" in output
    assert "y_new[0]" in output
