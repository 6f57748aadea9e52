{-# LANGUAGE LambdaCase, MagicHash, ScopedTypeVariables, UnboxedTuples #-}
-- | Threads build, check and mutate every kind of heap object at random, while another throws
-- to them. Arguments: seed, threads, steps of each, and slots in the table of roots.
module Main (main) where

import Control.Concurrent
import Control.Concurrent.STM
import Control.Exception
import Control.Monad
import Data.Bits
import Data.IORef
import Data.Word
import Foreign (FunPtr, deRefStablePtr, freeHaskellFunPtr, freeStablePtr, newStablePtr)
import Foreign.C (CInt (..))
import GHC.Compact
import GHC.Conc (par)
import GHC.Exts
import GHC.IO (IO (..), unsafeInterleaveIO, unsafePerformIO)
import GHC.IORef (IORef (..))
import GHC.STRef (STRef (..))
import GHC.Weak (Weak (..), deRefWeak)
import System.Environment
import System.IO
import System.Mem
import System.Mem.StableName

-- | All that a value reaches is made from the key of its slot, so any stray pointer shows.
data Value = Value !Int Shape

data Shape
  = Leaf
  | Lazy Int
  | List !Int [Int]
  | Pair Value Value
  | Function (Int -> Double -> Int -> Int)
  | Bytes !Int ByteArray#
  | Big Integer
  | Ref !(IORef Value)
  | Locked !(MVar Value)
  | Shared !(TVar Value)
  | Mutable !Table
  | Frozen !Int (Array# Value)
  | SmallFrozen !Int (SmallArray# Value)
  | Weakly !(IORef Int) !(Weak Value)
  | Named !(IORef Int) !(StableName (IORef Int))
  | Compacted [(Int, Integer)]
  | Region !(Compact [(Int, Integer)])
  | Held !(MVar ()) !(MVar Value)

-- | A mutable array of either kind.
data Table = Large !Int (MutableArray# RealWorld Value) | Small !Int (SmallMutableArray# RealWorld Value)

foreign import ccall "wrapper" wrap :: IO () -> IO (FunPtr (IO ()))
foreign import ccall "dynamic" callBack :: FunPtr (IO ()) -> IO ()
foreign import ccall unsafe "_exit" exitNow :: CInt -> IO ()

expect :: String -> Bool -> IO ()
expect what holds = unless holds $ uninterruptibleMask_ $ hPutStrLn stderr ("wrong: " ++ what) >> exitNow 9

type Dice = IORef Word64

newDice :: Int -> IO Dice
newDice = newIORef . fromIntegral

-- | A number below n.
roll :: Dice -> Int -> IO Int
roll dice n = do
  modifyIORef' dice (\s -> s * 6364136223846793005 + 1442695040888963407)
  s <- readIORef dice
  return $! fromIntegral (s `shiftR` 24) `mod` n

oneOf :: Dice -> [IO a] -> IO a
oneOf dice actions = roll dice (length actions) >>= (actions !!)

-- | Mostly small, and now and then large enough for another part of the heap.
rollSize :: Dice -> IO Int
rollSize dice = roll dice 30 >>= \c -> (+ 1) <$> roll dice (if c == 0 then 9000 else if c < 4 then 600 else 12)

io_ :: (State# RealWorld -> State# RealWorld) -> IO ()
io_ f = IO (\s -> (# f s, () #))

newLarge, newSmall :: Int -> Value -> IO Table
newLarge n@(I# n') v = IO (\s -> case newArray# n' v s of (# s', a #) -> (# s', Large n a #))
newSmall n@(I# n') v = IO (\s -> case newSmallArray# n' v s of (# s', a #) -> (# s', Small n a #))

size :: Table -> Int
size (Large n _) = n
size (Small n _) = n

readAt :: Table -> Int -> IO Value
readAt (Large _ a) (I# i) = IO (readArray# a i)
readAt (Small _ a) (I# i) = IO (readSmallArray# a i)

writeAt :: Table -> Int -> Value -> IO ()
writeAt (Large _ a) (I# i) v = io_ (writeArray# a i v)
writeAt (Small _ a) (I# i) v = io_ (writeSmallArray# a i v)

clone :: Table -> IO Table
clone (Large n@(I# n') a) = IO (\s -> case cloneMutableArray# a 0# n' s of (# s', b #) -> (# s', Large n b #))
clone (Small n@(I# n') a) = IO (\s -> case cloneSmallMutableArray# a 0# n' s of (# s', b #) -> (# s', Small n b #))

copy :: Table -> Int -> Table -> Int -> Int -> IO ()
copy (Large _ a) (I# i) (Large _ b) (I# j) (I# n) = io_ (copyMutableArray# a i b j n)
copy (Small _ a) (I# i) (Small _ b) (I# j) (I# n) = io_ (copySmallMutableArray# a i b j n)
copy _ _ _ _ _ = expect "kind of array" False

freeze :: Table -> IO Shape
freeze (Large n a) = IO (\s -> case unsafeFreezeArray# a s of (# s', f #) -> (# s', Frozen n f #))
freeze (Small n a) = IO (\s -> case unsafeFreezeSmallArray# a s of (# s', f #) -> (# s', SmallFrozen n f #))

newBytes :: Dice -> Int -> IO Shape
newBytes dice (I# key) = do
  n@(I# n') <- rollSize dice
  I# alignment <- shiftL 8 <$> roll dice 7
  let bytes = 8# *# n'
      fill a i s = if isTrue# (i ==# n') then s else fill a (i +# 1#) (writeIntArray# a i key s)
      from :: (State# RealWorld -> (# State# RealWorld, MutableByteArray# RealWorld #)) -> IO Shape
      from new = IO $ \s -> case new s of
        (# s1, a #) -> case unsafeFreezeByteArray# a (fill a 0# s1) of (# s2, f #) -> (# s2, Bytes n f #)
  oneOf dice
    [ from (newByteArray# bytes)
    , from (newPinnedByteArray# bytes)
    , from (newAlignedPinnedByteArray# bytes alignment)
    , from (\s -> case newByteArray# 8# s of (# s', a #) -> resizeMutableByteArray# a bytes s')
    , from (\s -> case newByteArray# (2# *# bytes) s of (# s', a #) -> (# shrinkMutableByteArray# a bytes s', a #))
    ]

weakOn :: IORef Int -> Value -> IO (Weak Value)
weakOn (IORef (STRef r)) v = IO (\s -> case mkWeakNoFinalizer# r v s of (# s', w #) -> (# s', Weak w #))

-- Thawing and adding to a region are for one thread at a time.
{-# NOINLINE exclusive #-}
exclusive :: MVar ()
exclusive = unsafePerformIO (newMVar ())

alone :: IO a -> IO a
alone = withMVar exclusive . const . uninterruptibleMask_

{-# NOINLINE opaque #-}
opaque :: a -> a
opaque x = x

-- | The key, after n nested calls.
{-# NOINLINE deep #-}
deep :: Int -> Int -> Int
deep 0 key = key
deep n key = let x = opaque [n, n] in x `seq` (opaque (deep (n - 1) key) + sum x - 2 * n)

-- | A chain of n selector thunks.
{-# NOINLINE selected #-}
selected :: Int -> Int -> (Int, Int)
selected 0 key = (key, key + 1)
selected n key = let p = selected (n - 1) key; (a, b) = p in if n `mod` 3 == 0 then (a, b) else p `seq` (a, b)

{-# NOINLINE fiveArguments #-}
fiveArguments :: [Int] -> Double -> Int -> Double -> Int -> Int
fiveArguments keys a b c d = sum keys + round (a - c) + b - d

{-# NOINLINE evens #-}
evens :: [Int]
evens = map (* 2) (opaque [0 .. 3000])

entry :: Int -> (Int, Integer)
entry key = (key, toInteger key * 2 ^ (70 :: Int))

big :: Int -> Integer
big key = toInteger key * 3 ^ (200 :: Int)

grow :: Dice -> Int -> Int -> IO Value
grow dice depth key = oneOf dice (map (fmap (Value key)) (leaves ++ concat [nodes | depth > 0]) ++ concat [detours | depth > 0])
  where
    child = grow dice (depth - 1) key
    table new = join (new <$> rollSize dice <*> child)
    leaves =
      [ return Leaf
      , do { n <- roll dice 30; rare <- roll dice 300; return (Lazy (deep (if rare == 0 then 1000 * n else n) key)) }
      , do { p <- (`selected` key) <$> roll dice 200; oneOf dice [void (evaluate p), return ()]; return (Lazy (fst p)) }
      , (\n -> Lazy (evens !! n - 2 * n + key)) <$> roll dice 50
      , (\n -> List n (take n (iterate (+ 1) key))) <$> roll dice 100
      , return (Function (opaque (fiveArguments [key] 2)))
      , newBytes dice key
      , return (Big (big key))
      ]
    nodes =
      [ Pair <$> child <*> child
      , Ref <$> (child >>= newIORef)
      , Locked <$> (child >>= newMVar)
      , Shared <$> (child >>= newTVarIO)
      , Mutable <$> table newLarge
      , Mutable <$> table newSmall
      , table newLarge >>= freeze
      , table newSmall >>= freeze
      , do { r <- newIORef key; _ <- mkWeakIORef r (return ()); Weakly r <$> (child >>= weakOn r) }
      , do { r <- newIORef key >>= evaluate; Named r <$> makeStableName r }
      , roll dice 12 >>= \case
          0 -> Compacted . getCompact <$> compact (replicate 20 (entry key))
          1 -> Region <$> compactWithSharing (replicate 20 (entry key))
          _ -> return Leaf
      , do -- Only a deep stack holds this child.
          (v, ask, answer) <- (,,) <$> child <*> newEmptyMVar <*> newEmptyMVar
          let hold :: Int -> IO ()
              hold 0 = forever (takeMVar ask >> putMVar answer v)
              hold i = do { r <- newIORef i; hold (i - 1); readIORef r >>= print }
          _ <- roll dice 200 >>= forkIO . hold
          return (Held ask answer)
      ]
    detours =
      [ do { own <- roll dice maxBound >>= newDice; unsafeInterleaveIO (uninterruptibleMask_ (grow own (depth - 1) key)) }
      , bracket (child >>= newStablePtr) freeStablePtr deRefStablePtr
      , do { p <- child >>= \v -> evaluate (opaque (v, key)); return (fst (opaque p)) }
      ]

-- | Checks part of a value, and mutates it on the way.
walk :: Dice -> Int -> Int -> Value -> IO ()
walk dice depth key (Value found shape) = expect "key" (found == key) >> when (depth > 0) (case shape of
  Leaf -> return ()
  Lazy x -> roll dice 4 >>= \c -> if c == 0 then x `par` return () else expect "thunk" (x == key)
  List n l -> roll dice (n + 1) >>= \m -> expect "list" (take m l == take m [key ..])
  Pair a b -> go a >> go b
  Function f -> expect "function" (f 5 2 5 == key)
  Bytes n b -> expect "bytes" (all (\(I# i) -> I# (indexIntArray# b i) == key) [0 .. n - 1])
  Big i -> expect "integer" (i == big key)
  Ref r -> (readIORef r >>= go) >> mutate (\v -> oneOf dice [writeIORef r v, atomicModifyIORef r (const (v, ()))])
  Locked m -> (readMVar m >>= go) >> mutate (void . uninterruptibleMask_ . swapMVar m)
  Shared t -> (readTVarIO t >>= go) >> mutate (atomically . writeAfterRollbacks t)
  Mutable a -> (roll dice (size a) >>= readAt a >>= go) >> mutate (scribble a)
  Frozen n a -> do
    i@(I# i') <- roll dice n
    case indexArray# a i' of (# v #) -> go v
    mutate (refreeze i (IO (\s -> case unsafeThawArray# a s of (# s', m #) -> (# s', Large n m #))))
  SmallFrozen n a -> do
    i@(I# i') <- roll dice n
    case indexSmallArray# a i' of (# v #) -> go v
    mutate (refreeze i (IO (\s -> case unsafeThawSmallArray# a s of (# s', m #) -> (# s', Small n m #))))
  Weakly r w -> (deRefWeak w >>= maybe (expect "weak pointer" False) go) >> readIORef r >>= expect "weak key" . (== key)
  Named r name -> evaluate (hashStableName name) >> readIORef r >>= expect "named object" . (== key)
  Compacted l -> expect "compacted list" (l == replicate 20 (entry key))
  Region c -> alone (compactAdd c (entry key : getCompact c)) >>= expect "region" . all (== entry key) . getCompact
  Held ask answer -> uninterruptibleMask_ (putMVar ask () >> takeMVar answer) >>= go)
  where
    go = walk dice (depth - 1) key
    mutate change = oneOf dice [grow dice 2 key >>= change, return ()]
    refreeze i thaw v = alone (thaw >>= \a -> writeAt a i v >> void (freeze a))
    scribble a v = do
      (i, j) <- (,) <$> roll dice (size a) <*> roll dice (size a)
      n <- roll dice (size a - max i j + 1)
      oneOf dice [writeAt a i v, copy a i a j n, clone a >>= \b -> writeAt b i v >> copy b i a j n]

writeAfterRollbacks :: TVar Value -> Value -> STM ()
writeAfterRollbacks t v@(Value key _) =
  (spoil >> retry) `orElse` catchSTM (spoil >> throwSTM Overflow) (\(_ :: ArithException) -> finish)
  where
    spoil = writeTVar t (Value (-1) Leaf)
    finish = readTVar t >>= \(Value old _) -> if old == key then writeTVar t v else error "a nested write was kept"

data Poke = Poke deriving (Show)

instance Exception Poke

step :: Table -> [TVar Int] -> [IORef ([Int], StableName [Int])] -> Dice -> IO ()
step roots bank names dice = do
  slot <- roll dice (size roots)
  let inspect = readAt roots slot >>= walk dice 6 slot
      pick = oneOf dice . map return
      transfer a b = (modifyTVar' a (subtract 7) >> readTVar a >>= check . (>= 0) >> modifyTVar b (+ 7)) `orElse` return ()
      rename ref = do
        (object, name) <- readIORef ref
        makeStableName object >>= expect "stable name" . (== name)
        named [slot] >>= writeIORef ref
  roll dice 1000 >>= \case
    c | c < 250 -> grow dice 4 slot >>= writeAt roots slot
      | c < 930 -> inspect
      | c < 970 -> (transfer <$> pick bank <*> pick bank) >>= atomically
      | c < 975 -> atomically (sum <$> mapM readTVar bank) >>= expect "bank" . (== 100 * length bank)
      | c < 985 -> oneOf dice (map rename names)
      | c < 992 -> uninterruptibleMask_ (bracket (wrap inspect) freeHaskellFunPtr callBack)
      | c < 998 -> yield
      | c < 999 -> performMinorGC
      | otherwise -> performMajorGC

named :: [Int] -> IO ([Int], StableName [Int])
named list = evaluate (opaque list) >>= \object -> (,) object <$> makeStableName object

main :: IO ()
main = do
  [seed, threads, steps, slots] <- map read <$> getArgs
  dice <- newDice seed
  roots <- newLarge slots (Value 0 Leaf)
  forM_ [0 .. slots - 1] $ \slot -> grow dice 3 slot >>= writeAt roots slot
  bank <- replicateM 20 (newTVarIO 100)
  names <- forM [1 .. 50] $ \i -> named [i, seed] >>= newIORef
  done <- newEmptyMVar
  workers <- forM [1 .. threads] $ \i -> mask_ $ do
    own <- newDice (seed * 1000003 + i)
    let work :: (IO () -> IO ()) -> IO ()
        work unmask = do
          replicateM_ steps $ unmask (step roots bank names own)
            `catches` [Handler (\Poke -> return ()), Handler (\(e :: SomeException) -> expect (show e) False)]
          uninterruptibleMask_ (putMVar done ())
    if i `mod` 3 == 0 then forkOnWithUnmask i (\unmask -> work unmask) else forkIOWithUnmask (\unmask -> work unmask)
  poker <- forkIO $ forever $ oneOf dice (map (`throwTo` Poke) workers) >> yield
  replicateM_ threads (takeMVar done)
  killThread poker
  forM_ [0 .. slots - 1] $ \slot -> readAt roots slot >>= walk dice 8 slot
  putStrLn "ok"
