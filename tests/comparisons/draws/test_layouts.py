"""Files as their makers write them."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from exactzoo.comparisons import case, check_draws, read_draws
from exactzoo.comparisons.draws.tables import limits

REGRESSION = case("linear_regression")
W = REGRESSION.exact.sample((3, 40), 0)["w"]
NAMES = ["w[1]", "w[2]", "w[3]"]
INDEX = pd.MultiIndex.from_product([range(3), range(40)], names=["chain", "draw"])
TABLE = pd.DataFrame(W.reshape(-1, 3), INDEX, NAMES)
DATASET = xr.Dataset(
    {"w": (("chain", "draw", "coef"), W), "other": (("chain", "draw", "k"), W[..., :2])},
    {"coef": ["slope", "curve", "base"]},
)
STACKED = pd.concat([pd.DataFrame(w, columns=NAMES) for w in W])
LONG = TABLE.rename_axis(["Chain", "Iteration"]).melt(var_name="Parameter", ignore_index=False)


def read(*paths, **options):
    return read_draws(REGRESSION, paths, **options)


def named(*headers):
    return TABLE.set_axis(list(headers), axis=1)


def with_warm_up(path):
    early = (TABLE.groupby("chain").head(5) + 1).assign(warmup=True)
    pd.concat([early, TABLE.assign(warmup=False)]).to_csv(path)


def by_chain(form):
    columns = {form.format(c + 1, j + 1): W[c, :, j] for j in range(3) for c in range(3)}
    return pd.DataFrame(columns, index=range(1, 41)).to_csv


LAYOUTS = {
    "xarray.csv": DATASET.to_dataframe().to_csv,
    "extract.csv": DATASET.to_dataframe(["k", "coef", "draw", "chain"]).to_csv,
    "arviz_0.csv": named(*(str(("posterior", f"w[{i}]", "a")) for i in range(3))).to_csv,
    "arviz_0_labels.csv": named(*(str(("w", label)) for label in "zya")).to_csv,
    "arviz_1.csv": named("w[z]", "w[y]", "w[a]").set_axis(INDEX.to_flat_index()).to_csv,
    "concat.csv": STACKED.to_csv,
    "concat.xlsx": STACKED.to_excel,
    "saved_twice.csv": STACKED.reset_index(names="Unnamed: 0").to_csv,
    "unnamed_index.csv": TABLE.rename_axis([None, None]).to_csv,
    "draw_first.csv": TABLE.swaplevel().sort_index().rename_axis([None, None]).to_csv,
    "ggmcmc.csv": LONG.to_csv,
    "ggmcmc_shuffled.csv": LONG.sample(frac=1, random_state=1).to_csv,
    "draws_array.csv": by_chain("{}.w[{}]"),
    "draws_array_checked.csv": by_chain("X{}.w.{}."),
    "rstan.csv": by_chain("chain.{}.w.{}."),
    "numbered.csv": named("w1", "w2", "w3").to_csv,
    "warm_up.csv": with_warm_up,
    "draws.csv.gz": TABLE.to_csv,
    "draws.parquet": TABLE.to_parquet,
    "concat.parquet": STACKED.to_parquet,
    "long.parquet": DATASET.to_dataframe().to_parquet,
    "classic.nc": lambda path: DATASET.to_netcdf(path, engine="scipy"),
    "draws.zarr": xr.DataTree.from_dict({"posterior": DATASET}).to_zarr,
}


@pytest.mark.filterwarnings("ignore::Warning:zarr")
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_keeps_its_chains(name, tmp_path):
    LAYOUTS[name](tmp_path / name)
    assert_allclose(read(tmp_path / name)["posterior"]["w"], W, rtol=1e-15)


@pytest.mark.parametrize("name", ["draws.csv.gz", "draws.parquet", "classic.nc", "ggmcmc.csv"])
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    LAYOUTS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ValueError, match=name):
        read(path)


def test_the_installed_arviz_s_own_table(tmp_path):
    import arviz as az

    if az.__version__ < "1":
        table = az.from_dict(posterior={"w": W}, prior={"w": 2 * W}).to_dataframe()
    else:
        table = az.dataset_to_dataframe(az.convert_to_dataset({"w": W}))
    table.to_csv(tmp_path / "a.csv")
    assert_array_equal(read(tmp_path / "a.csv")["posterior"]["w"], W)


def test_copies_of_one_chain_fail_whatever_the_index(tmp_path):
    one = pd.DataFrame(REGRESSION.exact.sample(500, 1)["w"], columns=NAMES)
    pd.concat([one] * 4).to_csv(tmp_path / "a.csv")
    assert check_draws(REGRESSION, read(tmp_path / "a.csv")).findings[0].kind == "shared"


def test_a_resampled_index_is_not_a_count_of_draws(tmp_path):
    STACKED.iloc[:40].sample(200, replace=True, random_state=1).to_csv(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv")["posterior"]["w"].shape == (1, 200, 3)


def write_coda(folder):
    index = "".join(f"{name} {40 * i + 1} {40 * i + 40}\n" for i, name in enumerate(NAMES))
    (folder / "CODAindex.txt").write_text(index)
    for chain, w in enumerate(W, 1):
        np.savetxt(folder / f"CODAchain{chain}.txt", np.c_[np.tile(range(40), 3), w.T.ravel()])
    return sorted(folder.iterdir())


def test_coda(tmp_path):
    *chains, index = write_coda(tmp_path)
    assert_array_equal(read(*chains, index)["posterior"]["w"], W)
    assert_array_equal(read(*chains)["posterior"]["w"], W)
    with pytest.raises(ValueError, match="only names columns"):
        read(index)
    chains[1].write_text("".join(chains[1].read_text().splitlines(True)[:-1]))
    with pytest.raises(ValueError, match=r"CODAchain2\.txt.*cut short"):
        read(*chains)


@pytest.mark.parametrize("maker", ["cobaya", "getdist"])
def test_chains_of_counts_may_differ_in_length(maker, tmp_path):
    counts, header = np.arange(40) % 3 + 1, "    weight minuslogpost w_0 w_1 w_2"
    if maker == "getdist":
        (tmp_path / "run.paramnames").write_text("w_0 \\alpha\nw_1\tb\nw_2*\n")
    for chain, length in enumerate([40, 33]):
        rows = np.c_[counts, counts, W[chain]][:length]
        np.savetxt(tmp_path / f"run_{chain + 1}.txt", rows, header=header * (maker == "cobaya"))
    draws = read(*sorted(tmp_path.iterdir()))
    assert_allclose(np.exp(draws["sample_stats"]["log_weights"][1]), [*counts[:33], *[0] * 7])
    assert_array_equal(draws["posterior"]["w"][1, :33], W[1, :33])
    assert check_draws(REGRESSION, draws).unused == ["minuslogpost"]


@pytest.mark.parametrize("name", ["weight", "Weights", ".log_weight", "logwt"])
def test_weight_columns(name, tmp_path):
    values = np.linspace(1, 2, 120)
    TABLE.assign(**{name: values})[:-4].to_csv(tmp_path / "a.csv")
    found = read(tmp_path / "a.csv")["sample_stats"]["log_weights"].ravel()
    assert_allclose(found[:-4], (values if "log" in name else np.log(values))[:-4])
    assert np.all(found[-4:] == -np.inf)


def test_a_renamed_column_is_what_it_is_renamed_to(tmp_path):
    named("weights.1", "weights.2", "weights.3").assign(mass=2).to_csv(tmp_path / "a.csv")
    draws = read(tmp_path / "a.csv", rename={"weights": "w", "mass": "weight"})
    assert_allclose(draws["sample_stats"]["log_weights"], np.log(2))


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"weight": -1}, "not negative"), ({"weight": 1, "logw": 0}, "given twice")],
)
def test_bad_weights(columns, message, tmp_path):
    TABLE.assign(**columns).to_csv(tmp_path / "a.csv")
    with pytest.raises(ValueError, match=f"a.csv.*{message}"):
        read(tmp_path / "a.csv")


@pytest.mark.parametrize("flags", [(False, True), (0.0, 1.0), ("false", "true")])
def test_turing_s_divergences(flags, tmp_path):
    TABLE.assign(numerical_error=np.repeat(flags, [117, 3])).to_csv(tmp_path / "a.csv")
    assert check_draws(REGRESSION, read(tmp_path / "a.csv")).divergences == 3


def test_what_was_not_used_is_named(tmp_path):
    more = {"lp__": 0, "log_lik[1]": 0, "log_lik[2]": 0, "y_new[1]": 0}
    TABLE.assign(**more).to_csv(tmp_path / "a.csv")
    no_inputs = case("linear_regression", **REGRESSION.arguments)
    result = check_draws(no_inputs, read_draws(no_inputs, tmp_path / "a.csv"))
    assert result.unused == ["lp__", "log_lik", "y_new"]
    assert "Not used: lp__, log_lik." in str(result)
    assert "y_new was not checked" in str(result)
    assert check_draws(no_inputs, {"w": W, "y_new": W, "b": W}).unused == ["b", "y_new"]


def test_what_is_read_can_be_edited(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv")
    draws = read(tmp_path / "a.csv")
    draws["posterior"]["w"] = draws["posterior"]["w"][:, 10:]
    assert check_draws(REGRESSION, draws.copy()).draws == 90


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ("method = pathfinder\n# num_paths = 4\n# num_draws = 9\n# num_psis_draws = 20", 20),
        ("method = pathfinder\n# num_paths = 1\n# num_draws = 9\n# num_psis_draws = 20", 9),
        ("method = laplace\n# draws = 9", 9),
        ("method = variational\n# output_samples = 8", 9),
    ],
)
def test_stan_s_other_methods_are_held_to_their_headers(settings, rows, tmp_path):
    text = f"# stan_version_major = 2\n# {settings}\nlp__,theta\n" + "0,0.5\n" * rows
    (path := tmp_path / "a.csv").write_text(text)
    assert read_draws("coin", path)["posterior"]["theta"].size == rows - ("variational" in text)
    path.write_text(text[:-6])
    with pytest.raises(ValueError, match="cut short"):
        read_draws("coin", path)


@pytest.mark.parametrize("mark", ".,")
def test_tiny_numbers_in_fixed_notation(mark, tmp_path):
    tiny = f"0{mark}{'0' * 24}1234567"
    (tmp_path / "a.csv").write_text(f"draw;theta\n1;{tiny}\n2;0{mark}5\n")
    assert read_draws("coin", tmp_path / "a.csv")["posterior"]["theta"][0, 0] == 1.234567e-25


def test_an_error_far_down_names_its_own_row(tmp_path):
    rows = ["1,0.5"] * 300_000
    rows[10], rows[20], rows[-2] = "", "# a note", "1,oops"
    (tmp_path / "a.csv").write_text("\n".join(["lp,theta", *rows]))
    with pytest.raises(ValueError, match="row 300000, column 'theta': 'oops'"):
        read_draws("coin", tmp_path / "a.csv")


def test_too_many_columns_are_refused(tmp_path):
    with gzip.open(tmp_path / "a.csv.gz", "wt") as file:
        file.write(f"{'x,' * limits.MAX_COLUMNS}x\n{'1,' * limits.MAX_COLUMNS}1\n")
    with pytest.raises(ValueError, match="200,001 columns, and the limit"):
        read(tmp_path / "a.csv.gz")


def test_memory_is_a_small_multiple_of_the_numbers(tmp_path):
    wide = case("regression_100d")
    values = wide.exact.sample(8000, 0)["w"]
    pd.DataFrame(values).add_prefix("w.").to_csv(tmp_path / "a.csv", index=False)
    tracemalloc.start()
    read_draws(wide, tmp_path / "a.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * values.nbytes


def test_running_out_of_memory_has_a_message(cli, tmp_path, monkeypatch):
    def exhausted(*args, **options):
        raise MemoryError

    TABLE.to_csv(tmp_path / "a.csv")
    monkeypatch.setattr(pd, "read_csv", exhausted)
    code, output = cli("check", "linear_regression", "--draws", "a.csv")
    assert (code, "ran out of memory" in output) == (2, True)


@pytest.mark.parametrize("quoting", [0, 2])
def test_very_long_lines(quoting, tmp_path):
    wide = pd.DataFrame(np.full((3, 12_000), 1 / 3)).add_prefix("log_lik.").assign(theta=0.25)
    wide.to_csv(tmp_path / "a.csv", quoting=quoting)
    draws = read_draws("coin", tmp_path / "a.csv")
    assert (draws["posterior"]["theta"].tolist(), draws["unused"]) == ([[0.25] * 3], ["log_lik"])


def test_several_header_rows_get_a_message(tmp_path):
    DATASET[["w"]].to_dataframe().unstack().to_csv(tmp_path / "a.csv")
    with pytest.raises(ValueError, match=r"a\.csv"):
        read(tmp_path / "a.csv")
