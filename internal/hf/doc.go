// Package hf reads and writes Hugging Face model folders, and fetches them from the hub.
//
// [Hub] turns a model name into a folder, [Tensors] and [WriteTensors] handle its weights, and [Tokenizer]
// turns chats into text and text into ids as transformers does.
package hf
