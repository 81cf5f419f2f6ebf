"""Sending tensors to other devices and processes."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    Proof,
    Trait,
    Unprovable,
    define,
)

# The other end is in another graph. It decides what arrives, and may do anything with a resource that it is sent.
define("_Send _HostSend _Recv _HostRecv", None, traits=[Trait.STEP_BOUNDARY])
define("Send Recv RpcCall RpcGetValue RpcServerRegister", None)

patterned({
    "RpcClient": "*[] -> [] [?]",
    "RpcServer": "server_address[] -> []",
    "RpcCheckStatus": "-> []",
    "RpcServerStart DeleteRpcFutureResource": "",
}, proof=Unprovable("the other end of the connection may not answer"))  # fmt: skip
patterned({"SyncDevice": ""}, proof=Proof())
