// Steps through std::map and std::set, which decoders take after upper_bound. The header is the
// root's parent and has the root as its own; its right child is the last node.
#pragma once
#include <set>

namespace tweto {
namespace {

using Node = std::_Rb_tree_node_base;

template <Node* Node::* ahead, Node* Node::* behind> Node* neighbour(Node* node) {
    if (Node* found = node->*ahead) {
        for (; found->*behind; found = found->*behind) {
        }
        return found;
    }
    Node* above = node->_M_parent;
    for (; above->*ahead == node; above = above->_M_parent) node = above;
    // Climbing from a root that is also the last node passes through the header.
    return ahead == &Node::_M_right && node->*ahead == above ? node : above;
}

Node* next_node(Node* node) { return neighbour<&Node::_M_right, &Node::_M_left>(node); }

Node* previous_node(Node* node) {
    bool is_header = node->_M_color == std::_S_red && node->_M_parent->_M_parent == node;
    return is_header ? node->_M_right : neighbour<&Node::_M_left, &Node::_M_right>(node);
}

} // namespace
} // namespace tweto
