"""Many episodes, their table and their statistics. See docs/sweeps.md.

`spec` reads a sweep's file and `plan` lists its flights. `runner` has the `scenes` prepared and each `flight` flown by
a `worker`, in a `local` pool or on a `cluster`, and keeps the results in the `store`. `rows`, `statistics` and
`summary` make the `outputs` from that, and from other planners' `paths`.
"""
