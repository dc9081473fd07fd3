# `unstick policy` prints every setting with its default.

# The mode of a namespace that has no unstick/mode label.
mode: observe

# The stop switch: observe stops every action, whatever the labels say.
maxMode: enforce
