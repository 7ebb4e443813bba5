"""The settings of Elliot's own models, read from a stand-in for its checkout."""

import os

import pytest

from moregin.core.errors import InputError, KeyedError
from moregin.elliot import models
from support.components import MODELS

STAND_IN = {
    "__init__.py": "from .coders import Coder, Tuned, folder\nfrom .closed import Closed, Lost",
    "coders/__init__.py": "from .folder.deep import Long as Coder, Tuned",
    "coders/folder/deep.py": """
raise SystemExit("a checkout is read, and never imported")

class Long:
    def __init__(self):
        self._params_list = [
            ("_size", "latent_dim", "size", 200, int, None),
            ("_rate", "lr", "lr", 0.1, None, None),
            ("_spare", "spare", "spare", 0, None, None),
        ]
        if self._batch_size < 1:
            self._batch_size = self._users

    def train(self):
        return self._epochs, self._batch_size, self._size, self._params.lr

class Tuned(Long):
    def __init__(self):
        self._params_list = [("_depth", "depth", "depth", 2, None, None)]
""",
    "closed.py": """
class Closed:
    def __init__(self):
        self._params_list = [
            ("_penalty", "l2_norm", "l2", 1, None, None),
            ("_kept", "neighborhood", "kept", -1, None, None),
        ]
        if self._kept == -1:
            self._kept = self._items
        self._batch_size = 1

    def train(self):
        return self._penalty, self._batch_size
""",
}


@pytest.fixture
def known(write, tmp_path):
    for name, text in STAND_IN.items():
        write(f"elliot/recommender/{name}", text)
    return models.names_in(str(tmp_path))


def test_a_model_reads_the_settings_that_it_declares_and_uses(known):
    assert known == {
        "Coder": ["epochs", "batch_size", "latent_dim", "lr"],
        "Tuned": ["epochs", "batch_size", "depth"],
        "Closed": ["l2_norm"],
        "Lost": None,
    }


@pytest.mark.parametrize(
    ("name", "key", "advice"),
    [
        ("Coder", "epoch", "did you mean 'epochs'"),
        ("Coder", "latent_dims", "did you mean 'latent_dim'"),
        ("Coder", "LR", "did you mean 'lr'"),
        ("Closed", "epochs", "there are 'l2_norm', 'feedback'"),
    ],
)
def test_a_setting_that_is_not_read_is_refused(known, name, key, advice):
    address = models.model_address(f"elliot:{name}", known)
    models.check_settings(address, [*known[name], "feedback"], known)
    with pytest.raises(KeyedError, match=f"{key}: Elliot's {name} does not read this.*{advice}"):
        models.check_settings(address, [key], known)
    models.check_settings(f"mine.py:{name}", [key], known)


@pytest.mark.parametrize(
    ("given", "cause"), [({"feedback": "logs"}, "is not one of"), ({"sizes": [8, 4]}, "dummy test")]
)
def test_values_that_elliot_would_misread_are_refused(given, cause):
    with pytest.raises(KeyedError, match=cause):
        models.settings(**given)


def test_a_broken_checkout_is_named(write, tmp_path):
    write("elliot/recommender/__init__.py", "\nfrom . import")
    with pytest.raises(InputError, match="elliot.home: .*__init__.py, line 2"):
        models.names_in(str(tmp_path))


@pytest.mark.elliot
def test_elliot_reads_every_setting_that_a_shared_model_hands_it():
    known = models.names_in(os.environ["ELLIOT_HOME"])
    assert len(known) == 57 and None not in known.values()
    for model in (model for model in MODELS.values() if model.elliot):
        ours = vars(model.settings()).keys() - {*model.elliot.fixed, "feedback"}
        assert {model.elliot.renamed.get(key, key) for key in ours} <= {*known[model.elliot.name]}
