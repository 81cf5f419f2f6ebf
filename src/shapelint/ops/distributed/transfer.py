"""Sending tensors to other devices and processes."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    Trait,
    define,
)

# The other end is in another graph. It decides what arrives, and may do anything with a resource that it is sent.
define("_Send _HostSend _Recv _HostRecv", None, traits=[Trait.STEP_BOUNDARY])
define("Send Recv RpcCall RpcGetValue RpcServerRegister", None)

patterned({
    "RpcClient": "*[] -> [] [?]",
    "RpcServer": "server_address[] -> []",
    "RpcCheckStatus": "-> []",
    "RpcServerStart DeleteRpcFutureResource SyncDevice": "",
})  # fmt: skip
