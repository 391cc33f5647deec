# What PTX does not say of a function, from its source and its mangled name.

function file_of(where) { return files[substr(where, 1, index(where, ":") - 1)] }
function line_of(where) { return substr(where, index(where, ":") + 1) + 0 }

# The line that lies `offset` below a place, without its indent.
function source_line(where, offset,    file, count, text) {
  file = file_of(where)
  if (file != "" && !(file in loaded)) {
    loaded[file] = 1
    while ((getline text < file) > 0) source[file, ++count] = text
    close(file)
  }
  text = source[file, line_of(where) + offset]
  sub(/^[ \t]+/, "", text)
  return text
}

# The text before a function's parameters, as in "static constexpr const int& at".
function specifiers_of(name,    text, above, offset) {
  text = source_line(declared_at[name], 0)
  for (offset = -1; offset >= -3; offset--) {
    above = source_line(declared_at[name], offset)
    sub(/[ \t]*\/\/.*/, "", above)
    if (above ~ /^#|(^|[;{}:]|\*\/)$/) break
    text = above " " text
  }
  gsub(/(decltype|requires|__attribute__) *\([^)]*\)/, "", text)
  sub(/(operator[^A-Za-z0-9_]|\().*/, "", text)
  return text
}

# A lambda counts if the function around it does.
function is_constexpr(name,    node) {
  if (!(name in declared_at)) return 0
  if (tolower(specifiers_of(name)) ~ /constexpr/) return 1
  if (name !~ /^_ZZ/) return 0
  for (node = name; node in parent; node = parent[node]) {
    if (index(name, "_ZZ" substr(owner[parent[node]], 3) "E") == 1) {
      return is_constexpr(owner[parent[node]])
    }
  }
  return 0
}

# "&", "*", or nothing for a function that returns a value.
function result_kind(name,    text) {
  if (!(name in declared_at)) return ""
  text = specifiers_of(name)
  while (gsub(/<[^<>]*>/, "", text)) continue
  return text ~ /&/ ? "&" : text ~ /\*/ ? "*" : ""
}

function read_parameter_types(name,    command, text, i, level, end, letter, k) {
  types_read[name] = 1
  command = "c++filt '" name "' 2>/dev/null"
  command | getline text
  close(command)
  if (!sub(/\)( const)?( volatile)?( &&?)?$/, "", text)) return
  # From the right, since `this` and the address of a result come first.
  k = parameter_count[name]
  end = length(text)
  for (i = end; i > 0 && level >= 0; i--) {
    letter = substr(text, i, 1)
    if (letter ~ /[)>}]/) level++
    else if (letter ~ /[(<{]/) level--
    if (level < 0 || (level == 0 && letter == ",")) {
      if (end > i) types[name, --k] = substr(text, i + 1, end - i)
      end = i - 1
    }
  }
  while (k > 0) types[name, --k] = substr(text, 1, i) " this&"
}

# As c++filt writes it, or nothing if that is unknown. For `this` it is the function's own name and
# " this&", so that it reads as a reference to its class.
function parameter_type(name, slot) {
  if (!(name in types_read)) read_parameter_types(name)
  return types[name, slot]
}
