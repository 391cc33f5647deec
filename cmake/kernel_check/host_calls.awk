# Finds the calls that would lead a kernel to the CPU's code.
#
# nvcc turns a direct call to a host function into a call to null. An indirect call can work only if
# device code took the address of a function with that signature, and a virtual call only if device
# code made an object whose table has one in that slot. Where the file has none, the pointer is the
# CPU's. Where it has one, this cannot tell, and lets the call pass.

# libcu++'s atomics pass pointers to their own helpers, and only among themselves.
function in_cuda_atomics(name) { return file_of(declared_at[name]) ~ /\/cuda\/std\/.*atomic/ }

function note_targets(text, is_table,    entry, count, i, j) {
  gsub(/[^A-Za-z0-9_$]+/, " ", text)
  count = split(text, entry, " ")
  for (i = 1; i <= count; i++) {
    if (!(entry[i] in signature) || in_cuda_atomics(entry[i])) continue
    any_target[signature[entry[i]]] = 1
    if (!is_table) plain_target[signature[entry[i]]] = 1
    # Slots count from just after the pointer to the type_info, which is null on a GPU.
    for (j = 2; is_table && j < i; j++) {
      if (entry[j] == "0") virtual_target[signature[entry[i]], 8 * (i - j - 1)] = 1
    }
  }
}

function find_targets(    name, word, count, i) {
  # The CPU can copy a device variable to a kernel, so those count even if no kernel names them.
  for (name in initial_value) {
    if (name ~ /^_ZT[VCT]|\$/) continue  # The compiler's own.
    count = split(initial_value[name], word, /[^A-Za-z0-9_$]+/)
    for (i = 1; i <= count; i++) addressed[word[i]] = 1
  }
  for (name in addressed) {
    if (name in signature) note_targets(name, 0)
    else if (name ~ /^_ZT[VC]/ && name in initial_value) note_targets(initial_value[name], 1)
  }
}

# Puts the words of the last statement before `n` that writes `register` in `word`.
function find_write(name, n, register, word) {
  while (--n >= first[name]) {
    split(code[n], word, /[][ +]+/)
    if (word[2] == register && word[1] !~ /^(st\.|argument|call|return)/) return 1
  }
  return 0
}

# Names the object that a register points into, by the loads that led there. nvcc works out a
# virtual call's object twice, once for its table and once for `this`.
function object_in(name, n, register,    word, steps, loads) {
  while (steps++ < 16 && find_write(name, n, register, word)) {
    if (word[1] ~ /^ld\./) loads = loads "*"
    if (word[3] == "%SP") return loads word[3] word[4]
    if (word[1] == "result") return loads word[3]
    if (word[1] !~ /^(mov|add|ld)\./ || word[3] !~ /^%rd/) break
    register = word[3]
  }
  return loads register
}

# The offset of a call's slot, if it takes the function from a table that one of its arguments
# points to. Otherwise -1.
function virtual_slot(name, n, callee,    entry, table, object, word, i) {
  if (!find_write(name, n, callee, entry) || entry[1] !~ /^ld\.[bu]64/) return -1
  if (!find_write(name, n, entry[3], table) || table[1] !~ /^ld\.[bu]64/) return -1
  if (table[3] == "%SP") return -1
  object = object_in(name, n, table[3])
  for (i = n - 1; i >= first[name] && code[i] !~ /^call /; i--) {
    split(code[i], word, " ")
    if (word[1] == "argument" && word[3] ~ /^[01]$/ && object_in(name, n, word[2]) == object) {
      return entry[4] + 0
    }
  }
  return -1
}

function check_calls(name,    n, word, slot, wanted) {
  for (n = first[name]; n <= last[name]; n++) {
    if (!(n in calls_null)) continue
    if (calls_null[n]) {
      report(n, "deleted_call")
      continue
    }
    split(code[n], word, " ")
    # Under separate compilation, another file can have made the object or the pointer.
    if (relocatable || !(word[3] in signature) || in_cuda_atomics(name)) continue
    wanted = signature[word[3]]
    slot = virtual_slot(name, n, word[2])
    if (slot < 0) {
      if (!(wanted in any_target)) report(n, "pointer_call")
    } else if (!((wanted, slot) in virtual_target) && !(wanted in plain_target)) {
      report(n, "virtual_call")
    }
  }
}
