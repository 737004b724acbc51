from functools import cache

import fieldgen


@cache
def generated(spec, target, **options):
    """Unverified output, made once in each process. Do not change it."""
    return fieldgen.generate(spec, target, fieldgen.Options(**options), verify=False)
