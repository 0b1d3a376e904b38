import stacks

stacks.held.append(bytes(stacks.here()))
