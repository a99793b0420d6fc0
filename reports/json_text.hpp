#pragma once

#include <string>
#include <string_view>
#include <vector>

// Edits JSON as text, so that its comments and layout stay. The text must be one that Document accepts.
namespace rmqconform {

// An object or an array, cut into the items that stand between its commas.
class JsonText {
 public:
  struct Item {
    std::string before;  // White space, and comments on lines of their own.
    std::string key;     // In an object, the text up to the value: `"name": `.
    std::string value;
    std::string after;  // A comment on the line where the value ends.
  };

  explicit JsonText(std::string_view source);

  std::vector<Item> items;

  // Null if the object has no such key.
  Item* find(std::string_view key);
  // A new key goes before the key `next`, or else last.
  void set(std::string_view key, std::string value, std::string_view next = {});
  // Keeps the comments on the lines above the item, since they may be about the next items too.
  void erase(size_t index);
  // On a line of its own, indented like the other items.
  void insert_line(size_t index, std::string value);

  std::string to_string() const;

 private:
  std::string opening_;  // Up to the bracket, and a comment on its line.
  std::string closing_;
};

}  // namespace rmqconform
