import Cases
import Test.Tasty
import Test.Tasty.HUnit

main :: IO ()
main = defaultMain $ testGroup "all" [testGroup group [testCase name (test >>= (@?= True)) | (name, test) <- tests] | (group, tests) <- cases]
