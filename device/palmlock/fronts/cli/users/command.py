"""The `users` group."""

from palmlock.fronts.cli.lazy_group import LazyGroup

users = LazyGroup(
    "users",
    help="List people, and change or end their access.",
    package="palmlock.fronts.cli.users",
    modules={
        "people": "list show rename number remove",
        "rights": "suspend resume admin hours dates rezone",
        "hands": "join split drift unadapt",
        "queue": "queue skip",
        "staff": "import add visitor group change why",
        "privacy": "consent notice export forget",
    },
)
