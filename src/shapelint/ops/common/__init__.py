"""What several families of ops share. Nothing here is a shape function, or imports one."""
