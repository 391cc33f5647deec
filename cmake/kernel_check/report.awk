# Runs the checks on each function that a kernel reaches, and reports what they find. Exits with 1
# if they find anything.

BEGIN {
  problem["deleted_call"] = "this call to host code, which nvcc deletes"
  cure["deleted_call"] = "A kernel can call only functions that are TANDEM_KERNEL or constexpr, " \
    "at every depth. Mark the function called, or keep the call from the GPU with " \
    "#ifndef __CUDA_ARCH__."

  problem["virtual_call"] = "this virtual call, which goes through the CPU's table"
  cure["virtual_call"] = "A kernel cannot make a virtual call on an object that the CPU made. " \
    "Make the classes final, and use tandem::visit. If a final class only inherits the function, " \
    "nvcc still uses the table: override it there, or name its class, as in known.Base::area()."

  problem["pointer_call"] = "this call through a pointer, which can only be to the CPU's code"
  cure["pointer_call"] = "A kernel cannot call a function whose address the CPU took. Use a " \
    "functor, or a std::variant of them. For a virtual function, use tandem::visit."

  problem["host_variable"] = "this use of a variable of the CPU's, whose address nvcc makes null"
  cure["host_variable"] = "A kernel cannot use a global or a static member, even a constexpr " \
    "one, except as a constant value. Put the data in a heap or a tandem::Array and pass a " \
    "pointer, or capture a copy in the kernel. A small table can be a local of the function that " \
    "reads it."

  problem["visit_table"] = "this use of std::visit's table, which only the CPU has"
  cure["visit_table"] = "In a kernel, std::visit takes one variant of at most 11 alternatives. " \
    "Nest the visits or the variants, or switch on index()."
}

function describe(where) {
  return file_of(where) == "" ? "(unknown place)" : file_of(where) ":" line_of(where)
}

function report(n, fault,    node) {
  if (file_of(place[n]) ~ /\/variant$/ && owner[block_of[n]] ~ /do_visit/) fault = "visit_table"
  if (place[n] in reported) return
  reported[place[n]] = 1
  if (!(fault in found)) cures = cures cure[fault] "\n"
  found[fault] = 1
  print describe(place[n]) ": error: a kernel reaches " problem[fault]
  print "    " source_line(place[n], 0)
  print "  in " owner[block_of[n]]
  for (node = block_of[n]; node in parent; node = parent[node]) {
    if (parent_place[node] == "") continue
    print "  from " describe(parent_place[node]) " in " owner[parent[node]]
  }
}

END {
  search_from_kernels()
  find_targets()
  find_callers()
  for (position = 1; position <= reached_count; position++) {
    if (!(reached[position] in first)) continue
    check_calls(reached[position])
    check_variables(reached[position])
  }
  printf "%s", cures
  exit cures != ""
}
