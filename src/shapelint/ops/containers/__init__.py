"""Containers of tensors that control flow uses: lists, arrays, stacks, maps and optionals."""
