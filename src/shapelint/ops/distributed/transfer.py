"""Sending tensors to other devices and processes."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    define,
)

# The other end is in another graph. It decides what arrives, and may do anything with a resource that it is sent.
define("Send _Send _HostSend Recv _Recv _HostRecv RpcCall RpcGetValue RpcServerRegister", None)

patterned({
    "RpcClient": "*[] -> [] [?]",
    "RpcServer": "server_address[] -> []",
    "RpcCheckStatus": "-> []",
    "RpcServerStart DeleteRpcFutureResource SyncDevice": "",
})  # fmt: skip
