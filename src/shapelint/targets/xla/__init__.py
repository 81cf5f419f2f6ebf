"""What XLA refuses to compile.

`legality` finds the clusters that XLA compiles. `compiler` inlines each, gives each tensor the type (`views`) and the
`binding_times` that XLA sees, and keeps what `liveness` leaves. The other modules each judge one kind of fault there,
and `doubts` names what is neither sure to compile nor sure not to.
"""
