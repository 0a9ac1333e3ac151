import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from exactzoo.comparisons import case, read_draws
from exactzoo.comparisons.draws.formats import tables
from exactzoo.comparisons.draws.record import Expected
from exactzoo.comparisons.draws.tables.reading import read_table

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
        source = tables.read(read_table(folder / "eight_schools" / name))
        assert source.draws(Expected({"Z": (4, 6)}, None), {}).shape == (1, 100)
    table = read_table(folder / "multidim_vars.csv")
    y_rep = tables.read(table).draws(Expected({"y_rep": (5, 4, 3)}, None), {}).parameters["y_rep"]
    assert_array_equal(y_rep[0, :, 3, 1, 2], table.numbers("y_rep.4.2.3"))
    pathfinder = read_draws("coin", folder / "bernoulli-pathfinder.csv")
    assert pathfinder["posterior"]["theta"].shape == (1, 1000)
    (tmp_path / "cut.csv").write_text("\n".join(files[0].read_text().splitlines()[:90]))
    with pytest.raises(ValueError, match=r"cut\.csv is cut short"):
        read_draws("coin", tmp_path / "cut.csv")
