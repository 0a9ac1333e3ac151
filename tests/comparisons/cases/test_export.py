import json

import pytest
from numpy.testing import assert_array_equal

from exactzoo.comparisons import case, cases, export, read_draws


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
