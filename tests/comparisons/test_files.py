import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from exactzoo.comparisons import case, cases, export, read_draws
from exactzoo.comparisons.files import data, draw_tables
from exactzoo.comparisons.files.tables import read_table

W = case("linear_regression").exact.sample((2, 6), 0)["w"]


def frame(form="w[{}]", first=1):
    columns = {form.format(j + first): W[..., j].ravel() for j in range(3)}
    return pd.DataFrame({"chain": np.repeat([1, 2], 6), "draw": np.tile(range(1, 7), 2)} | columns)


WRITERS = {
    "plain": lambda: frame().to_csv(index=False),
    "pandas": lambda: frame(first=0).to_csv(),
    "r": lambda: (
        frame("w.{}.").rename(columns={"chain": ".chain", "draw": ".iteration"}).to_csv(quoting=2)
    ),
    "r-table": lambda: frame("w.{}").to_csv(sep=" ", index_label=False, quoting=2),
    "savetxt": lambda: "# " + frame().to_csv(index=False, sep=" "),
    "excel-hint": lambda: "sep=;\n" + frame().to_csv(index=False, sep=";"),
    "shuffled": lambda: frame().iloc[::-1, ::-1].to_csv(index=False),
    "stacked": lambda: frame().drop(columns="chain").to_csv(index=False),
    "european": lambda: (
        "\ufeff" + frame().to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    ),
    "quoted-commas": lambda: frame().to_csv(decimal=",", index=False),
    "tabs-and-capitals": lambda: frame().rename(columns=str.upper).to_csv(sep="\t", index=False),
    "title-and-gaps": lambda: (
        "My run, 2 chains\n,,,,\n" + frame().to_csv(index=False).replace("\n2,1", "\n\n2,1")
    ),
}


@pytest.mark.parametrize("style", WRITERS)
def test_tables_as_people_save_them(style, tmp_path):
    path = tmp_path / "draws.csv"
    path.write_bytes(WRITERS[style]().encode())
    assert_array_equal(read_draws("linear_regression", path)["posterior"]["w"], W)


def test_binary_formats(tmp_path):
    np.savez(tmp_path / "a.npz", beta=W)
    frame("beta[{}]").to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    groups = {
        "posterior": xr.Dataset({"beta": (("chain", "draw", "coef"), W)}),
        "sample_stats": xr.Dataset({"diverging": (("chain", "draw"), W[..., 0] > 9)}),
    }
    xr.DataTree.from_dict(groups).to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    for name in ("a.npz", "a.xlsx", "a.nc"):
        draws = read_draws("linear_regression", tmp_path / name, rename={"beta": "w"})
        assert_allclose(draws["posterior"]["w"], W, rtol=1e-15)
    assert not draws["sample_stats"]["diverging"].any()
    for name in ("a.npz", "a.xlsx", "a.nc"):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
        with pytest.raises(ValueError, match=name):
            read_draws("linear_regression", tmp_path / name)


def test_netcdf_from_the_installed_arviz(tmp_path):
    import arviz as az

    idata = (
        az.from_dict(posterior={"w": W})
        if az.__version__ < "1"
        else az.from_dict({"posterior": {"w": W}})
    )
    idata.to_netcdf(tmp_path / "a.nc")
    assert_array_equal(read_draws("linear_regression", tmp_path / "a.nc")["posterior"]["w"], W)


def test_a_pickle_inside_an_npz_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", w=np.array([{}]))
    with pytest.raises(ValueError, match="cannot be read as an array of numbers"):
        read_draws("linear_regression", tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (frame("b[{}]").to_csv(), "no variable 'w'"),
        (frame().drop(columns="w[3]").to_csv(), r"w must have shape \(chain, draw, 3\)"),
        (frame().drop(columns="w[2]").to_csv(), "columns of w are missing"),
        (frame()[:-1].to_csv(), "unequal numbers of draws"),
        (frame().to_csv()[:-30], "row 13.*cut short"),
        (frame().assign(draw=1).to_csv(), "appears twice"),
        (frame().to_csv(header=False), "no header"),
        (
            frame().astype(object).replace(W[0, 2, 1], "oops").to_csv(),
            r"row 4, column 'w\[2\]': 'oops' is not a number",
        ),
        (frame().replace(W[0, 2, 1], np.nan).to_csv(), "row 4.*the cell is empty"),
        ("", "is empty"),
        ("w.1,w.2,w.3\n1,2,3\n,,\n4,5,6\n", "row 3: every cell is empty"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(text, message, tmp_path):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(ValueError, match=f"bad.csv.*{message}"):
        read_draws("linear_regression", tmp_path / "bad.csv")


def test_a_nan_in_a_file_fails_the_check(cli, tmp_path):
    frame().replace(W[0, 2, 1], np.nan).to_csv(tmp_path / "a.csv", na_rep="NaN")
    code, output = cli("check", "linear_regression", "--draws", "a.csv")
    assert (code, "w[1] must be finite" in output) == (1, True)


def test_real_cmdstan_files(reference, cli, tmp_path):
    folder = reference / "cmdstan"
    files = sorted(folder.glob("bern-*.csv"))
    assert read_draws("coin", files)["posterior"]["theta"][0, :2].tolist() == [0.419069, 0.138081]
    assert cli("check", "coin", "--draws", *files)[0] == 3
    assert cli("check", "coin_many_flips", "--draws", *files)[0] == 1
    for name in ("output_warmup1.csv", "output_no_warmup1.csv"):
        assert draw_tables.variables(read_table(folder / "eight_schools" / name))["Z"]().shape == (
            1,
            100,
            4,
            6,
        )
    table = read_table(folder / "multidim_vars.csv")
    assert_array_equal(
        draw_tables.variables(table)["y_rep"]()[0, :, 3, 1, 2], table.numbers("y_rep.4.2.3")
    )
    (tmp_path / "cut.csv").write_text("\n".join(files[0].read_text().splitlines()[:90]))
    with pytest.raises(ValueError, match=r"cut\.csv is cut short"):
        read_draws("coin", tmp_path / "cut.csv")


@pytest.mark.parametrize("name", sorted({case(name).family for name in cases()}))
def test_export_holds_the_whole_case(name, tmp_path):
    original = case(name)
    export(name, tmp_path, draws=20, seed=3)
    held = json.loads((tmp_path / "data.json").read_text())
    rebuilt = case(
        name, **{key: value for key, value in held.items() if key not in ("N", "D", "K", "N_new")}
    )
    assert rebuilt.exact.log_evidence == pytest.approx(original.exact.log_evidence)
    for key, values in original.exact.sample(20, 3).items():
        assert_array_equal(
            read_draws(name, tmp_path / "exact_draws.csv")["posterior"][key][0], values
        )
    assert " ~ " in (tmp_path / "model.md").read_text(encoding="utf-8")


def test_export_replaces_nothing(tmp_path):
    (tmp_path / "data.json").write_text("mine")
    with pytest.raises(ValueError, match="already exists"):
        export("coin", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def problem(tmp_path, family, text, **options):
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    defaults = {"response": None, "predictors": None, "intercept": True, "new": None}
    return data.problem(family, tmp_path / "data.csv", **defaults | options)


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
