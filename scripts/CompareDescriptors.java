import apache.rocketmq.v2.MQService;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.GenericDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;

/** Lists the facts of our schema and of the published one, and prints those that only one has. See check-proto. */
public final class CompareDescriptors {
    private final Set<String> facts = new TreeSet<>();

    private CompareDescriptors(FileDescriptor file) {
        for (MethodDescriptor method : file.findServiceByName("MessagingService").getMethods()) {
            facts.add(String.format("rpc %s(%s%s) returns (%s%s)", method.getName(),
                method.isClientStreaming() ? "stream " : "", nameOf(method.getInputType()),
                method.isServerStreaming() ? "stream " : "", nameOf(method.getOutputType())));
            addMessage(method.getInputType());
            addMessage(method.getOutputType());
        }
    }

    // Without its package: ours differs, and also holds Duration and Timestamp.
    private static String nameOf(GenericDescriptor type) {
        return type.getFullName().substring(type.getFile().getPackage().length() + 1);
    }

    private void addMessage(Descriptor message) {
        if (!facts.add("message " + nameOf(message))) {
            return;
        }
        for (FieldDescriptor field : message.getFields()) {
            String type = field.getType().name();
            if (field.getType() == FieldDescriptor.Type.MESSAGE) {
                type = nameOf(field.getMessageType());
                addMessage(field.getMessageType());
            } else if (field.getType() == FieldDescriptor.Type.ENUM) {
                type = nameOf(field.getEnumType());
                for (EnumValueDescriptor value : field.getEnumType().getValues()) {
                    facts.add(String.format("enum %s: %s = %d", type, value.getName(), value.getNumber()));
                }
            }
            // An optional field is in a oneof of its own.
            String oneof = field.getContainingOneof() == null ? "" : " in " + field.getContainingOneof().getName();
            facts.add(String.format("message %s: %s%s %s = %d%s", nameOf(message),
                field.isRepeated() ? "repeated " : "", type, field.getName(), field.getNumber(), oneof));
        }
    }

    private void printMissingFrom(CompareDescriptors other, String label) {
        facts.stream().filter(fact -> !other.facts.contains(fact)).forEach(fact -> System.out.println(label + fact));
    }

    public static void main(String[] arguments) throws IOException, DescriptorValidationException {
        FileDescriptorSet compiled = FileDescriptorSet.parseFrom(Files.readAllBytes(Path.of(arguments[0])));
        var ours = new CompareDescriptors(FileDescriptor.buildFrom(compiled.getFile(0), new FileDescriptor[0]));
        var published = new CompareDescriptors(MQService.getDescriptor());
        ours.printMissingFrom(published, "only ours:      ");
        published.printMissingFrom(ours, "only published: ");
        if (!ours.facts.equals(published.facts)) {
            System.exit(1);
        }
        System.out.printf("The gRPC schema agrees with the published one on all %d facts.%n", ours.facts.size());
    }
}
