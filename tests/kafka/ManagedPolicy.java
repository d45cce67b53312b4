import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** The strictest of the managed services' published limits, together. */
public class ManagedPolicy implements CreateTopicPolicy {
    // Event Hubs, Standard tier.
    private static final Map<String, Long> MOST =
        Map.of("max.message.bytes", 1024L * 1024, "retention.ms", 7L * 24 * 3600 * 1000);
    // MSK Serverless.
    private static final Set<String> EDITABLE = Set.of(
        "cleanup.policy", "compression.type", "max.message.bytes", "retention.ms", "retention.bytes");

    public void validate(RequestMetadata topic) {
        if (topic.topic().startsWith("__")) return;
        topic.configs().forEach((name, value) -> {
            if (!EDITABLE.contains(name) || (MOST.containsKey(name) && Long.parseLong(value) > MOST.get(name))) {
                throw new PolicyViolationException(name + "=" + value + " is not allowed");
            }
        });
    }

    public void configure(Map<String, ?> configs) {}

    public void close() {}
}
