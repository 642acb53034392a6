"""A short run of the generator. For a long one: python tests/torch/stale_generator.py 10000"""

import pytest
from stale_generator import check, generate


@pytest.mark.filterwarnings("ignore:The .grad attribute")
@pytest.mark.parametrize("first_seed", range(0, 40, 10))
def test_generated_programs_agree_with_eager(first_seed):
    cases = sum(check(generate(seed)) for seed in range(first_seed, first_seed + 10))
    assert cases > 50
