package rundir

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// An event file is a list of records, each holding one Event message: the file's version, then one for each line of
// metrics.jsonl.
const (
	eventsPrefix = "events.out.tfevents."
	eventsSuffix = ".arlarena"
	recordHead   = 8 + 4 // the payload's length, and a checksum of that
	recordTail   = 4     // the payload's checksum
)

// Field numbers in TensorBoard's event.proto and summary.proto.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary = 1, 2, 3, 5
	summaryValue                                             = 1
	valueTag, valueSimple, valueMetadata                     = 1, 2, 9
	metadataPluginData, pluginDataName                       = 1, 1
)

var (
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
	scalarsPlugin = appendField(nil, metadataPluginData, appendField(nil, pluginDataName, []byte("scalars")))
)

func now() float64 { return float64(time.Now().UnixMicro()) / 1e6 }

func versionEvent(wallTime float64) []byte {
	return record(appendField(startEvent(wallTime), eventFileVersion, []byte("brain.Event:2")))
}

// scalarEvent returns the record for a line of metrics.jsonl.
func scalarEvent(line []byte, wallTime float64) ([]byte, error) {
	var row map[string]any
	if err := json.Unmarshal(line, &row); err != nil {
		return nil, err
	}
	phase, hasPhase := row["phase"].(string)
	step, hasStep := row["iteration"].(float64)
	if !hasPhase || !hasStep {
		return nil, errors.New("the line has no phase or no iteration")
	}
	delete(row, "iteration")
	event := protowire.AppendTag(startEvent(wallTime), eventStep, protowire.VarintType)
	event = protowire.AppendVarint(event, uint64(int64(step)))
	return record(appendField(event, eventSummary, appendScalars(nil, phase, row))), nil
}

func appendScalars(summary []byte, prefix string, row map[string]any) []byte {
	for _, name := range slices.Sorted(maps.Keys(row)) {
		tag := prefix + "/" + name
		switch v := row[name].(type) {
		case map[string]any:
			summary = appendScalars(summary, tag, v)
		case float64:
			value := protowire.AppendTag(appendField(nil, valueTag, []byte(tag)), valueSimple, protowire.Fixed32Type)
			value = protowire.AppendFixed32(value, math.Float32bits(float32(v)))
			summary = appendField(summary, summaryValue, appendField(value, valueMetadata, scalarsPlugin))
		}
	}
	return summary
}

func startEvent(wallTime float64) []byte {
	tag := protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type)
	return protowire.AppendFixed64(tag, math.Float64bits(wallTime))
}

func appendField(b []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), content)
}

func record(payload []byte) []byte {
	b := binary.LittleEndian.AppendUint64(nil, uint64(len(payload)))
	b = binary.LittleEndian.AppendUint32(b, maskedCRC(b))
	return binary.LittleEndian.AppendUint32(append(b, payload...), maskedCRC(payload))
}

func maskedCRC(b []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(b, castagnoli), -15) + 0xa282ead8
}

// eventFiles lists the event files in dir that this package wrote.
func eventFiles(dir string) (paths []string) {
	names, _ := list(dir) // an unreadable folder fails the write that follows
	for _, name := range names {
		if strings.HasPrefix(name, eventsPrefix) && strings.HasSuffix(name, eventsSuffix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// wallTimes returns a clock that tells the time of each record of dir's event file in turn, and after them the
// present. metrics.jsonl has no dates, and without them a rebuilt file would lose TensorBoard's time axis.
func wallTimes(dir string) func() float64 {
	var data []byte
	if paths := eventFiles(dir); len(paths) > 0 {
		data, _ = os.ReadFile(paths[0]) // the times are not worth failing for
	}
	return func() float64 {
		payload, rest, ok := nextRecord(data)
		if !ok || len(payload) < 9 {
			return now()
		}
		data = rest
		return math.Float64frombits(binary.LittleEndian.Uint64(payload[1:]))
	}
}

// nextRecord splits the first record from data, if it is whole.
func nextRecord(data []byte) (payload, rest []byte, ok bool) {
	if len(data) < recordHead+recordTail {
		return nil, nil, false
	}
	n := binary.LittleEndian.Uint64(data)
	if n > uint64(len(data)-recordHead-recordTail) {
		return nil, nil, false
	}
	payload, rest = data[recordHead:][:n], data[recordHead:][n:]
	return payload, rest[recordTail:], binary.LittleEndian.Uint32(rest) == maskedCRC(payload)
}
