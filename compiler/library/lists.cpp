// The ring of nodes under std::list.

#include <list>
#include <utility>

namespace std::__detail {
namespace {

void link_nodes(_List_node_base* left, _List_node_base* right) {
  left->_M_next = right;
  right->_M_prev = left;
}

}  // namespace

void _List_node_base::_M_hook(_List_node_base* const before) noexcept {
  link_nodes(before->_M_prev, this);
  link_nodes(this, before);
}

void _List_node_base::_M_unhook() noexcept { link_nodes(_M_prev, _M_next); }

void _List_node_base::_M_transfer(_List_node_base* const first,
                                  _List_node_base* const last) noexcept {
  if (this == last || first == last) return;
  _List_node_base* const back = last->_M_prev;
  link_nodes(first->_M_prev, last);
  link_nodes(_M_prev, first);
  link_nodes(back, this);
}

void _List_node_base::_M_reverse() noexcept {
  for (_List_node_base* node = _M_next; node != this; node = node->_M_prev) {
    std::swap(node->_M_next, node->_M_prev);
  }
  std::swap(_M_next, _M_prev);
}

void _List_node_base::swap(_List_node_base& a, _List_node_base& b) noexcept {
  const auto adopt = [](_List_node_base& head, _List_node_base ends, const _List_node_base& old) {
    if (ends._M_next == &old) return link_nodes(&head, &head);
    link_nodes(&head, ends._M_next);
    link_nodes(ends._M_prev, &head);
  };
  const _List_node_base ends_of_a = a;
  adopt(a, b, b);
  adopt(b, ends_of_a, a);
}

}  // namespace std::__detail
