import numpy as np
import pytest

from saidonce.core.errors import SaidonceError
from saidonce.core.text import vectors


def test_vectors_are_unit_rows_and_an_empty_text_is_zero():
    rows = vectors.embed_content(["delete the file", "remove that file", "a blue whale", "𒀀 \ud800", "..."])
    assert np.linalg.norm(rows, axis=1) == pytest.approx([1, 1, 1, 1, 0], abs=1e-5)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.4


def test_missing_embedding_files_name_the_cure():
    with pytest.raises(SaidonceError, match="Install saidonce again"):
        vectors._shipped("weights/absent.safetensors")
