import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/**
 * A warm, batched AdminClient. Arguments: the bootstrap servers, then the topics. For each line
 * "set KEY VALUE" it describes, alters and verifies them; for "await KEY VALUE" it only verifies.
 */
public class Floor {
    static String key;

    static List<ConfigResource> lacking(Admin admin, List<ConfigResource> topics, String value)
            throws Exception {
        var lacking = new ArrayList<ConfigResource>();
        admin.describeConfigs(topics).all().get().forEach((topic, config) -> {
            if (!config.get(key).value().equals(value)) lacking.add(topic);
        });
        return lacking;
    }

    static void verify(Admin admin, List<ConfigResource> topics, String value) throws Exception {
        // Polling one topic keeps the waiting from loading the broker.
        var last = topics.subList(topics.size() - 1, topics.size());
        while (!lacking(admin, last, value).isEmpty()) Thread.sleep(1);
        for (var rest = topics; !rest.isEmpty();) rest = lacking(admin, rest, value);
    }

    public static void main(String[] arguments) throws Exception {
        var topics = new ArrayList<ConfigResource>();
        for (int i = 1; i < arguments.length; i++)
            topics.add(new ConfigResource(ConfigResource.Type.TOPIC, arguments[i]));
        var input = new BufferedReader(new InputStreamReader(System.in));
        try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", arguments[0]))) {
            for (String line; (line = input.readLine()) != null;) {
                key = line.split(" ")[1];
                var value = line.split(" ")[2];
                if (line.startsWith("set")) {
                    var set = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
                    var changes = new HashMap<ConfigResource, Collection<AlterConfigOp>>();
                    for (var topic : lacking(admin, topics, value)) changes.put(topic, List.of(set));
                    admin.incrementalAlterConfigs(changes).all().get();
                }
                verify(admin, topics, value);
                System.out.println("done");
            }
        }
    }
}
